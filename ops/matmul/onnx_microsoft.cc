// ONNX Runtime's fused products. They are spelled out, and the rewrites fuse
// them again.

#include "ops/composite/onnx_microsoft.h"

#include "engine/base/status.h"
#include "ops/elementwise/formula.h"
#include "ops/elementwise/onnx.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/onnx.h"
#include "ops/movement/onnx_move_axis.h"

namespace tarn {
namespace {

constexpr const char* kGemmActivations[] = {
    "Elu",     "HardSigmoid", "LeakyRelu", "Relu", "Selu",
    "Sigmoid", "Softplus",    "Softsign",  "Tanh", "ThresholdedRelu"};

absl::StatusOr<Vars> ImportFusedGemm(OnnxNode& node) {
  TARN_ASSIGN_OR_RETURN(
      Vars product,
      ImportInner(node, {MatMulOnnxMappings(), "Gemm"}, node.inputs()));
  const int activation = node.Choice("activation", -1, kGemmActivations);
  if (activation < 0) return product;
  return ImportInner(node,
                     {.family = ElementwiseOnnxMappings(),
                      .op_type = kGemmActivations[activation],
                      .attribute_prefix = "activation_"},
                     product);
}

// transBatchA and transBatchB say that the operand's rows are its first axis.
Var* WithBatchFirst(OnnxNode& node, int index, absl::string_view attribute) {
  Var* x = node.input(index);
  return node.Int(attribute, 0) == 0 ? x : MoveAxis(node.builder(), x, 0, -2);
}

absl::StatusOr<Vars> ImportFusedMatMul(OnnxNode& node) {
  GraphBuilder& builder = node.builder();
  Var* a = WithBatchFirst(node, 0, "transBatchA");
  Var* b = WithBatchFirst(node, 1, "transBatchB");
  if (node.Int("transA", 0) != 0) a = MoveAxis(builder, a, -1, -2);
  const MatMul op = {.transpose_b = node.Int("transB", 0) != 0};
  const Formula product(builder, builder.Apply(op, {a, b}));
  const float alpha = node.Float("alpha", 1);
  if (alpha == 1) return Vars{product};
  if (!IsFloat(product.dtype())) {
    return Invalid("alpha cannot scale a product of ", Name(product.dtype()));
  }
  return Vars{product * alpha};
}

constexpr OnnxMapping kMicrosoftMatMulMappings[] = {
    Microsoft("FusedGemm", 2, 3, ImportFusedGemm,
              "no ScaledTanh or ParametricSoftplus as the activation"),
    Microsoft("FusedMatMul", 2, 2, ImportFusedMatMul),
};

}  // namespace

absl::Span<const OnnxMapping> MicrosoftMatMulMappings() {
  return kMicrosoftMatMulMappings;
}

}  // namespace tarn
