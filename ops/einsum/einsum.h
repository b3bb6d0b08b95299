// Einsum(x...): sums of products over labelled axes, in NumPy's notation, with
// ellipses, diagonals and implicit outputs. Axes of size 1 broadcast. It takes
// up to 32 operands.
//
// Once its shapes are static it becomes matrix products; see contraction.h.

#ifndef TARN_OPS_EINSUM_EINSUM_H_
#define TARN_OPS_EINSUM_EINSUM_H_

#include "engine/graph/op.h"

namespace tarn {

struct Einsum {
  static constexpr absl::string_view kName = "Einsum";

  // Einsum::Of("bij,bjk->bik").
  static Einsum Of(absl::string_view text) {
    return {Dims(text.begin(), text.end())};
  }

  void Fields(FieldVisitor& visit) { visit("equation", equation); }
  bool operator==(const Einsum&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::StatusOr<Vars> ApplyOnVarNode(GraphBuilder& builder,
                                      VarsView inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  Dims equation = {};  // Character codes.
};

}  // namespace tarn

#endif  // TARN_OPS_EINSUM_EINSUM_H_
