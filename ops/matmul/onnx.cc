#include "ops/matmul/onnx.h"

#include "engine/base/status.h"
#include "ops/elementwise/elemwise.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/transpose.h"

namespace tarn {
namespace {

absl::StatusOr<Vars> ImportMatMul(OnnxNode& node) {
  return node.builder().ApplyAll(MatMul{}, node.inputs());
}

// Spelled out; the rewrites put the factors and the addend into the epilogue.
absl::StatusOr<Vars> ImportGemm(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  const auto times = [&](Var* x, float factor) {
    if (factor == 1) return x;
    return builder.Apply(Elemwise{Elemwise::Mode::kMul},
                         {x, builder.Scalar(x->desc.dtype, factor)});
  };
  const float alpha = node.Float("alpha", 1);
  const float beta = node.Float("beta", 1);
  node.Int("broadcast", 0);  // Before opset 7 it only permitted broadcasting.
  Var* a = node.input(0);
  TARN_RETURN_IF_ERROR(CheckRank("A", a->desc, 2, 2));
  TARN_RETURN_IF_ERROR(CheckRank("B", node.input(1)->desc, 2, 2));
  if (!IsFloat(a->desc.dtype) && (alpha != 1 || beta != 1)) {
    return Unsupported("alpha and beta must be 1 for integers");
  }
  if (node.Int("transA", 0) != 0) a = builder.Apply(Transpose{{1, 0}}, {a});
  Var* y =
      times(builder.Apply(MatMul{.transpose_b = node.Int("transB", 0) != 0},
                          {a, node.input(1)}),
            alpha);
  if (node.input(2) == nullptr || beta == 0) return Vars{y};
  Var* sum = builder.Apply(Elemwise{Elemwise::Mode::kAdd},
                           {y, times(node.input(2), beta)});
  TARN_RETURN_IF_ERROR(builder.status());
  if (y->desc.shape) {
    TARN_RETURN_IF_ERROR(
        CheckDims("the sum with C", sum->desc, *y->desc.shape));
  }
  return Vars{sum};
}

constexpr OnnxMapping kMappings[] = {
    {"Gemm", 2, 3, ImportGemm},
    {"MatMul", 2, 2, ImportMatMul},
};

}  // namespace

absl::Span<const OnnxMapping> MatMulOnnxMappings() { return kMappings; }

}  // namespace tarn
