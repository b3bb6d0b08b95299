// The one way to add to a graph, for importers, rewrites and users alike.
// Every node is inferred as it is added, so a graph is never ill-formed.
//
//   Graph graph;
//   GraphBuilder builder(graph);
//   Var* x = builder.Input("x", {DType::kF32, Dims{builder.Dim("n"), 8}});
//   Var* y = builder.Apply(Elemwise{Elemwise::Mode::kRelu}, {x});
//   builder.Output("y", y);
//   TARN_RETURN_IF_ERROR(builder.status());
//
// The first error sticks. Later calls do nothing and return placeholders, never
// null, so that a formula reads as a formula and is checked once.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_GRAPH_BUILDER_H_
#define TARN_ENGINE_GRAPH_BUILDER_H_

#include <cstdint>
#include <list>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/graph/graph.h"

namespace tarn {

// What folding may still make and do.
struct FoldingBudget {
  double bytes;
  double flops;
};

class GraphBuilder {
 public:
  enum class Folding : uint8_t {
    kKeepNodes,      // The graph holds what was asked for.
    kFoldConstants,  // An operator on constants becomes a constant.
  };

  explicit GraphBuilder(Graph& graph, Folding folding = Folding::kKeepNodes);

  const absl::Status& status() const { return status_; }

  // Goes on after an error. What was built before it stays.
  void ForgetError() { status_ = absl::OkStatus(); }

  // The open dimension of this name.
  int64_t Dim(absl::string_view name);

  Var* Input(absl::string_view name, const TensorDesc& desc);
  void Output(absl::string_view name, Var* var);

  Var* Constant(const absl::StatusOr<Tensor>& value);
  Var* Ints(DimsView values);              // An i64 vector.
  Var* Scalar(DType dtype, double value);  // Rank 0.

  // Calls the operator's ApplyOnVarNode, and gives its first output.
  Var* Apply(const Op& op, VarsView inputs);

  // The same with all outputs. A failure sticks, as well as being returned.
  absl::StatusOr<Vars> ApplyAll(const Op& op, VarsView inputs);

  // Adds exactly one node. For ApplyOnVarNode to call.
  absl::StatusOr<Vars> AddNode(const Op& op, VarsView inputs);

  // New nodes say that they came from `origin`. Errors here do not name it:
  // that is for the caller, who may have errors of its own to name.
  void SetOrigin(Origin origin) { origin_ = std::move(origin); }

  const Origin& origin() const { return origin_; }
  // New nodes go just before `node` rather than at the end, and share its
  // origin.
  void InsertBefore(const Node& node);

 private:
  Var* Fail(const absl::Status& status);

  Graph& graph_;
  Folding folding_;
  FoldingBudget budget_;
  std::list<Node>::const_iterator before_;
  Origin origin_;
  absl::Status status_;
};

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_BUILDER_H_
