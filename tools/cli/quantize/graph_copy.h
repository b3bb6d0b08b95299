// Builds a graph after another, with the same inputs and names of dimensions.

#ifndef TARN_TOOLS_CLI_QUANTIZE_GRAPH_COPY_H_
#define TARN_TOOLS_CLI_QUANTIZE_GRAPH_COPY_H_

#include "absl/status/statusor.h"
#include "engine/graph/builder.h"

namespace tarn {

class GraphCopy {
 public:
  explicit GraphCopy(const Graph& source);

  GraphBuilder& builder() { return builder_; }

  // What stands for a var of the source. A constant is copied on first use.
  Var*& operator[](const Var* var);

  // What stands for a node's inputs.
  Vars InputsOf(const Node& node);

  // Applies a node of the source to `inputs`.
  absl::Status Copy(const Node& node, VarsView inputs);

  // Without what no output needs.
  absl::StatusOr<Graph> Finish() &&;

 private:
  Graph graph_;
  GraphBuilder builder_;
  Vars twins_;
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_GRAPH_COPY_H_
