// ONNX Runtime's operators on bytes. QLinearX is the standard X between
// Dequantize and Quantize, just as a model in QDQ form spells it.

#include "ops/composite/onnx_microsoft.h"

#include <limits>

#include "absl/strings/strip.h"
#include "engine/base/status.h"
#include "ops/elementwise/onnx.h"
#include "ops/movement/onnx.h"
#include "ops/movement/onnx_move_axis.h"
#include "ops/normalization/onnx.h"
#include "ops/pooling/onnx.h"
#include "ops/quantization/onnx.h"
#include "ops/quantization/onnx_microsoft_blocks.h"
#include "ops/quantization/onnx_microsoft_operands.h"
#include "ops/quantization/onnx_microsoft_products.h"
#include "ops/quantization/quantize.h"

namespace tarn {
namespace {

// Applies Quantize or Dequantize to `x`, with the scale at `scale_index` and
// the zero point after it. One that is left out is a 0 of `dtype`.
absl::StatusOr<Var*> ConvertPerTensor(OnnxNode& node, const Op& op, Var* x,
                                      int scale_index, DType dtype) {
  TARN_ASSIGN_OR_RETURN(Var * scale,
                        PerTensorInput(node, scale_index, "a scale"));
  Var* zero_point = node.builder().Scalar(dtype, 0);
  if (node.input(scale_index + 1) != nullptr) {
    TARN_ASSIGN_OR_RETURN(
        zero_point, PerTensorInput(node, scale_index + 1, "a zero point"));
  }
  return node.builder().Apply(op, {x, scale, zero_point});
}

// Where a QLinear operator has its inputs, and what is special about it.
struct QLinearForm {
  absl::Span<const OnnxMapping> family;
  // Each operand is three inputs: the bytes, their scale and their zero point.
  int operand_count = 1;
  int first_operand = 0;
  int result_scale = first_operand + 3 * operand_count;
  Var* condition = nullptr;  // Goes before the operands, as it is.
  int64_t opset = InnerOperator{}.opset;
  bool channels_last = false;
};

absl::StatusOr<Vars> ImportQLinearForm(OnnxNode& node,
                                       const QLinearForm& form) {
  GraphBuilder& builder = node.builder();
  Vars reals;
  if (form.condition != nullptr) reals.push_back(form.condition);
  for (int i = 0; i < form.operand_count; ++i) {
    const int index = form.first_operand + 3 * i;
    TARN_RETURN_IF_ERROR(RequireInput(node, index, "an operand"));
    Var* x = node.input(index);
    // The bytes are what moves, so that the three steps stay together.
    if (form.channels_last) x = MoveAxis(builder, x, -1, 1);
    TARN_ASSIGN_OR_RETURN(
        reals.emplace_back(),
        ConvertPerTensor(node, Dequantize{}, x, index + 1, x->desc.dtype));
  }
  const InnerOperator inner = {
      form.family, absl::StripPrefix(node.op_type(), "QLinear"), form.opset};
  TARN_ASSIGN_OR_RETURN(const Vars results, ImportInner(node, inner, reals));
  TARN_ASSIGN_OR_RETURN(
      Var * y, ConvertPerTensor(node, Quantize{}, results[0], form.result_scale,
                                node.input(form.first_operand)->desc.dtype));
  return Vars{form.channels_last ? MoveAxis(builder, y, 1, -1) : y};
}

template <int kOperands>
absl::StatusOr<Vars> ImportQLinearElementwise(OnnxNode& node) {
  return ImportQLinearForm(node, {ElementwiseOnnxMappings(), kOperands});
}

absl::StatusOr<Vars> ImportQLinearWhere(OnnxNode& node) {
  return ImportQLinearForm(node, {.family = ElementwiseOnnxMappings(),
                                  .operand_count = 2,
                                  .first_operand = 1,
                                  .condition = node.input(0)});
}

absl::StatusOr<Vars> ImportQLinearConcat(OnnxNode& node) {
  const int count = static_cast<int>(node.inputs().size());
  if (count % 3 != 2) {
    return Invalid("it needs 2 inputs and 3 for each part, but has ", count);
  }
  return ImportQLinearForm(node, {.family = MovementOnnxMappings(),
                                  .operand_count = count / 3,
                                  .first_operand = 2,
                                  .result_scale = 0});
}

absl::StatusOr<Vars> ImportQLinearSoftmax(OnnxNode& node) {
  if (!node.Has("opset")) return Invalid("the attribute opset is required");
  QLinearForm form = {NormalizationOnnxMappings()};
  // The default is the last axis whatever the opset, unlike Softmax's.
  if (node.Has("axis")) form.opset = node.Int("opset", 0);
  return ImportQLinearForm(node, form);
}

absl::StatusOr<Vars> ImportQLinearPool(OnnxNode& node) {
  return ImportQLinearForm(
      node, {.family = PoolingOnnxMappings(),
             .channels_last = node.Int("channels_last", 0) != 0});
}

// These two had 16-bit integers before the standard ones did.
absl::StatusOr<Vars> ImportStandardConversion(OnnxNode& node) {
  return ImportInner(node, {QuantizationOnnxMappings(), node.op_type()},
                     node.inputs());
}

constexpr OnnxMapping kMicrosoftQuantizationMappings[] = {
    Microsoft("DequantizeLinear", 2, 3, ImportStandardConversion,
              "from integers; those of 2 or 4 bits must be initializers or "
              "quantized within the model"),
    Microsoft("DynamicQuantizeMatMul", 3, 5, ImportDynamicQuantizeMatMul),
    Microsoft("GatherBlockQuantized", 3, 4, ImportGatherBlockQuantized,
              "integers only; an index out of range is an error"),
    Microsoft("MatMulIntegerToFloat", 4, 7, ImportMatMulIntegerToFloat),
    Microsoft("MatMulNBits", 3, 6, ImportMatMulNBits,
              "no `g_idx` or `weight_prepacked`"),
    Microsoft("QGemm", 6, 9, ImportQGemm),
    Microsoft("QLinearAdd", 2, 8, ImportQLinearElementwise<2>),
    Microsoft("QLinearAveragePool", 2, 5, ImportQLinearPool,
              "1 to 3 spatial axes; like AveragePool, but unlike ONNX Runtime, "
              "never counts what `ceil_mode` adds past the pads"),
    Microsoft("QLinearConcat", 5, std::numeric_limits<int>::max(),
              ImportQLinearConcat),
    Microsoft("QLinearGlobalAveragePool", 5, 5, ImportQLinearPool,
              "1 to 3 spatial axes"),
    Microsoft("QLinearLeakyRelu", 2, 5, ImportQLinearElementwise<1>),
    Microsoft("QLinearMul", 2, 8, ImportQLinearElementwise<2>),
    Microsoft("QLinearSigmoid", 2, 5, ImportQLinearElementwise<1>),
    Microsoft("QLinearSoftmax", 2, 5, ImportQLinearSoftmax),
    Microsoft("QLinearWhere", 9, 9, ImportQLinearWhere),
    Microsoft("QuantizeLinear", 2, 3, ImportStandardConversion,
              "to integers of 2 to 16 bits"),
};

}  // namespace

absl::Span<const OnnxMapping> MicrosoftQuantizationMappings() {
  return kMicrosoftQuantizationMappings;
}

}  // namespace tarn
