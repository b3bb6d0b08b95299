#include "ops/matmul/onnx.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/gather.h"
#include "ops/matmul/determinant.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/onnx_move_axis.h"
#include "ops/movement/squeeze.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportMatMul(OnnxNode& node) {
  return node.builder().ApplyAll(MatMul{}, node.inputs());
}

// Spelled out; the rewrites put the factors and the addend into the epilogue.
absl::StatusOr<Vars> ImportGemm(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const float alpha = node.Float("alpha", 1);
  const float beta = node.Float("beta", 1);
  node.Int("broadcast", 0);  // Before opset 7 it only permitted broadcasting.
  Var* a = node.input(0);
  const bool takes_any_rank = node.opset() >= 29;
  const int most_axes = takes_any_rank ? kMaxRank : 2;
  TARN_RETURN_IF_ERROR(
      CheckRank("A", a->desc, takes_any_rank ? 1 : 2, most_axes));
  TARN_RETURN_IF_ERROR(CheckRank("B", node.input(1)->desc, 2, 2));
  if (node.Int("transA", 0) != 0) a = MoveAxis(builder, a, -1, -2, most_axes);

  // Integers are scaled as floats, and the sum is cut off once.
  const DType dtype = node.input(0)->desc.dtype;
  const bool widens = !IsFloat(dtype) && (alpha != 1 || beta != 1);
  const auto times = [&](Var* x, float factor) {
    const Formula term =
        Formula(builder, x).To(widens ? DType::kF64 : x->desc.dtype);
    return factor == 1 ? term : term * factor;
  };
  Var* product = builder.Apply(
      MatMul{.transpose_b = node.Int("transB", 0) != 0}, {a, node.input(1)});
  Formula y = times(product, alpha);
  if (node.input(2) != nullptr && beta != 0) y = y + times(node.input(2), beta);
  Var* result = y.To(dtype);
  TARN_RETURN_IF_ERROR(builder.status());
  if (product->desc.shape) {
    TARN_RETURN_IF_ERROR(
        CheckDims("the sum with C", result->desc, *product->desc.shape));
  }
  return Vars{result};
}

absl::StatusOr<Vars> ImportDet(OnnxNode& node) {
  return node.builder().ApplyAll(Determinant{}, node.inputs());
}

// Each row meets a copy of the matrix that it chose.
absl::StatusOr<Vars> ImportGroupedMatMul(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  TARN_RETURN_IF_ERROR(CheckRank("the input", node.input(0)->desc, 2, 2));
  TARN_RETURN_IF_ERROR(CheckRank("the weights", node.input(1)->desc, 3, 3));
  TARN_RETURN_IF_ERROR(CheckRank("the indices", node.input(2)->desc, 2, 2));
  const auto chosen = [&](Var* table) {
    return builder.Apply(Gather{0}, {table, node.input(2)});
  };
  Var* rows = builder.Apply(Unsqueeze{}, {node.input(0), builder.Ints({1, 2})});
  Var* products =
      builder.Apply(MatMul{.transpose_b = node.Int("transB", 0) != 0},
                    {rows, chosen(node.input(1))});
  const Formula y(builder,
                  builder.Apply(Squeeze{}, {products, builder.Ints({2})}));
  return Vars{node.input(3) == nullptr ? y : y + chosen(node.input(3))};
}

constexpr OnnxMapping kMatMulMappings[] = {
    {"Det", 1, 1, ImportDet},
    {"Gemm", 2, 3, ImportGemm},
    {"GroupedMatMul", 3, 4, ImportGroupedMatMul},
    {"MatMul", 2, 2, ImportMatMul},
};

}  // namespace

absl::Span<const OnnxMapping> MatMulOnnxMappings() { return kMatMulMappings; }

}  // namespace tarn
