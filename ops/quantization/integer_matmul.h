// IntegerMatMul(a, b, a_zero_point, b_zero_point, epilogue inputs...): MatMul
// of u8 or i8 tensors, each less its zero point. The sums are exact, and wrap
// around in i32.
//
// A zero point is one element, or one for each row of a or column of b: either
// a vector, or the operand's shape with 1 for the axis that is summed over.

#ifndef TARN_OPS_QUANTIZATION_INTEGER_MATMUL_H_
#define TARN_OPS_QUANTIZATION_INTEGER_MATMUL_H_

#include "engine/graph/op.h"
#include "ops/quantization/integer_epilogue.h"

namespace tarn {

struct IntegerMatMul {
  static constexpr absl::string_view kName = "IntegerMatMul";

  void Fields(FieldVisitor& visit);
  bool operator==(const IntegerMatMul&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  bool transpose_b = false;  // As in MatMul.
  IntegerEpilogue epilogue = {};
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_INTEGER_MATMUL_H_
