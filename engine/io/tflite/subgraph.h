// Imports the operators of one subgraph. A node that cannot be imported is
// noted and replaced by a StandIn with the types that the file declares, so
// that one pass finds every obstacle.

#ifndef TARN_ENGINE_IO_TFLITE_SUBGRAPH_H_
#define TARN_ENGINE_IO_TFLITE_SUBGRAPH_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "engine/graph/obstacles.h"
#include "engine/io/tflite/node.h"
#include "engine/io/tflite/variables.h"

namespace tarn {

// What the subgraphs of one import share.
struct TfliteImport {
  TfliteFile& file;
  Graph& graph;
  GraphBuilder& builder;
  const TfliteConversions& conversions;
  TfliteVariables& variables;
  absl::flat_hash_map<absl::string_view, const TfliteMapping*> mappings = {};
  Obstacles obstacles = {};
  // That of the first obstacle, unless another is something that Tarn lacks.
  absl::StatusCode refusal = absl::StatusCode::kOk;
  bool is_initializing = false;    // Within CALL_ONCE.
  bool forgets_variables = false;  // Some start from zero in every run.
};

class TfliteSubgraph {
 public:
  TfliteSubgraph(const tflite::SubGraph& subgraph, TfliteImport& import,
                 int64_t depth = 0)
      : subgraph_(subgraph),
        import_(import),
        depth_(depth),
        values_(subgraph, import.file, import.graph, import.builder,
                import.conversions) {}

  TfliteValues& values() { return values_; }

  // Imports what the tensors at `wanted` need, once the inputs are defined.
  // Fails only for damage to the file, or at a limit.
  absl::Status ImportNodes(DimsView wanted);

 private:
  using Operands = std::vector<TfliteValue*>;

  absl::StatusOr<std::vector<const tflite::Operator*>> LiveNodes(
      DimsView wanted);
  absl::Status ImportNode(const tflite::Operator& op);
  absl::Status Map(const tflite::Operator& op, absl::string_view name,
                   const Operands& inputs, const Operands& outputs);
  // These five are in calls.cc. They pass stored elements, in the file's order.
  absl::Status Inline(const tflite::Operator& op, const Operands& inputs,
                      const Operands& outputs);
  absl::StatusOr<Vars> Call(int64_t subgraph, const Vars& arguments);
  absl::StatusOr<Var*> Test(int64_t subgraph, const Vars& arguments);
  absl::StatusOr<Vars> Branch(const tflite::IfOptions& options, Vars arguments);
  absl::StatusOr<Vars> Repeat(const tflite::WhileOptions& options,
                              const Vars& initial);
  // These two are in resources.cc.
  absl::Status CallOnce(const tflite::Operator& op);
  absl::Status UseResource(const tflite::Operator& op, absl::string_view name,
                           const Operands& inputs, const Operands& outputs);

  absl::Status Replace(const Origin& origin, const absl::Status& failure,
                       const Operands& inputs, const Operands& outputs);

  const tflite::SubGraph& subgraph_;
  TfliteImport& import_;
  int64_t depth_;
  TfliteValues values_;
  absl::flat_hash_map<int64_t, const tflite::Operator*> variable_readers_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_IO_TFLITE_SUBGRAPH_H_
