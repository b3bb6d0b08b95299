// Determinant(x): that of each square matrix in the last two axes, by
// elimination with partial pivoting, in f64.

#ifndef TARN_OPS_MATMUL_DETERMINANT_H_
#define TARN_OPS_MATMUL_DETERMINANT_H_

#include "engine/graph/op.h"

namespace tarn {

struct Determinant {
  static constexpr absl::string_view kName = "Determinant";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Determinant&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_DETERMINANT_H_
