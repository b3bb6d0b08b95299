#include "ops/quantization/onnx_microsoft_products.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/regroup.h"
#include "ops/movement/transpose.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/onnx_microsoft_operands.h"
#include "ops/quantization/quantize.h"

namespace tarn {
namespace {

Formula SumsOfProducts(GraphBuilder& builder, const QuantizedFactor& a,
                       const QuantizedFactor& b, bool transpose_b = false) {
  Vars inputs = {a.bytes, b.bytes, a.zero_point, b.zero_point};
  for (const int i : {0, 1}) {
    if (inputs[i + 2] != nullptr) continue;
    inputs[i + 2] = builder.Scalar(inputs[i]->desc.dtype, 0);
  }
  return {builder, builder.Apply(IntegerMatMul{transpose_b}, inputs)};
}

bool IsSameForAllRows(const TensorDesc& addend) {
  return addend.is_static() &&
         (addend.shape->size() < 2 || addend.shape->front() == 1);
}

}  // namespace

Var* MultiplyToFloats(GraphBuilder& builder, const QuantizedFactor& a,
                      const QuantizedFactor& b, Var* bias) {
  const Formula scale = Formula(builder, a.scale) * b.scale;
  const Formula y = SumsOfProducts(builder, a, b).To(DType::kF32) * scale;
  return bias == nullptr ? y : y + bias;
}

absl::StatusOr<Vars> ImportDynamicQuantizeMatMul(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_ASSIGN_OR_RETURN(const Vars a,
                        builder.ApplyAll(DynamicQuantize{}, {node.input(0)}));
  return Vars{MultiplyToFloats(builder, {a[0], a[1], a[2]},
                               {node.input(1), node.input(2), node.input(3)},
                               node.input(4))};
}

absl::StatusOr<Vars> ImportMatMulIntegerToFloat(OnnxNode& node) {
  return Vars{MultiplyToFloats(
      node.builder(), {node.input(0), node.input(2), node.input(4)},
      {node.input(1), node.input(3), node.input(5)}, node.input(6))};
}

// (A, a_scale, a_zero_point, B, b_scale, b_zero_point, [C], [y_scale],
// [y_zero_point]). C is in the units of the sums, so alpha scales it too.
absl::StatusOr<Vars> ImportQGemm(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  QuantizedFactor a = {node.input(0)};
  TARN_ASSIGN_OR_RETURN(a.scale, PerTensorInput(node, 1, "a_scale"));
  TARN_ASSIGN_OR_RETURN(a.zero_point, PerTensorInput(node, 2, "a_zero_point"));
  QuantizedFactor b = {node.input(3), node.input(4), node.input(5)};
  TARN_RETURN_IF_ERROR(CheckRank("A", a.bytes->desc, 2, 2));
  TARN_RETURN_IF_ERROR(CheckRank("B", b.bytes->desc, 2, 2));
  if (node.Int("transA", 0) != 0) {
    a.bytes = builder.Apply(Transpose{{1, 0}}, {a.bytes});
  }
  Formula sums = SumsOfProducts(builder, a, b, node.Int("transB", 0) != 0);

  // Adding a bias is taking off a zero point of the opposite sign.
  Var* zero_point = builder.Scalar(DType::kI32, 0);
  if (Var* c = node.input(6)) {
    TARN_RETURN_IF_ERROR(CheckDType("C", c->desc, {DType::kI32}));
    TARN_RETURN_IF_ERROR(CheckRank("C", c->desc, 0, 2));
    if (IsSameForAllRows(c->desc)) {
      zero_point =
          Formula(builder, c).Then(Regroup{}).Then(Elemwise::Mode::kNeg);
    } else {
      sums = sums + c;
    }
  }

  const float alpha = node.Float("alpha", 1);
  Formula scale(builder, a.scale);
  if (alpha != 1) scale = scale * alpha;
  scale = scale * b.scale;
  const Dequantize by_column = {.axis = 1};
  if (node.input(7) == nullptr && node.input(8) == nullptr) {
    return builder.ApplyAll(by_column, {sums, scale, zero_point});
  }
  TARN_ASSIGN_OR_RETURN(Var * y_scale, PerTensorInput(node, 7, "y_scale"));
  TARN_ASSIGN_OR_RETURN(Var * y_zero_point,
                        PerTensorInput(node, 8, "y_zero_point"));
  Var* steps = builder.Apply(by_column, {sums, scale / y_scale, zero_point});
  return builder.ApplyAll(
      Quantize{}, {steps, builder.Scalar(DType::kF32, 1), y_zero_point});
}

}  // namespace tarn
