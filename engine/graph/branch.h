// A branch lies flat in the graph. Both arms read their inputs through Guard,
// and Choose joins their results.
//
// If the condition is known when planning, the arm that is taken connects
// straight through, and the other, whose shapes need make no sense, is dead
// code. Otherwise a run skips the steps that depend on a closed Guard.

#ifndef TARN_ENGINE_GRAPH_BRANCH_H_
#define TARN_ENGINE_GRAPH_BRANCH_H_

#include "engine/graph/op.h"

namespace tarn {

// (condition, x) gives x if the condition is `taken_if`. Until that is known
// it hides x's sizes, and otherwise its rank too, so the arm cannot fail.
struct Guard {
  static constexpr absl::string_view kName = "Guard";

  void Fields(FieldVisitor& visit) {
    visit("taken_if", taken_if);
    visit("shows_sizes", shows_sizes);
  }
  bool operator==(const Guard&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::StatusOr<Vars> ApplyOnVarNode(GraphBuilder& builder,
                                      VarsView inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  bool taken_if = true;
  // The planner sets this where it finds that the arm takes x's sizes.
  bool shows_sizes = false;
};

// (condition, a, b) gives a if the condition is true, else b. Unlike a Where,
// a and b may have any shapes.
struct Choose {
  static constexpr absl::string_view kName = "Choose";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Choose&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::StatusOr<Vars> ApplyOnVarNode(GraphBuilder& builder,
                                      VarsView inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_BRANCH_H_
