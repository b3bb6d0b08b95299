#include <cmath>
#include <optional>
#include <utility>

#include "ops/elementwise/cast.h"
#include "ops/elementwise/formula.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/reshape.h"
#include "ops/quantization/integer_convolution.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/quantize.h"
#include "ops/rewrites/quantized/conversions.h"
#include "ops/rewrites/quantized/dequantized_factor.h"
#include "ops/rewrites/quantized/integer_product.h"
#include "ops/rewrites/quantized/rewrites.h"

namespace tarn {
namespace {

// The most that one term of a sum can be. Floats would not wrap around.
double LargestTerm(const DequantizedFactor& weights) {
  const bool is_centred = weights.bytes->desc.dtype == DType::kI8 &&
                          IsKnownToBeZero(weights.zero_point);
  return 255.0 * (is_centred ? 128 : 255);
}

// The integers of `bias`, if they count in the units of the sum, as quantizers
// make them, and none is larger than `room`.
Var* IntegerBias(const Var* bias, const Var* scale, double room) {
  if (ProducedBy<Dequantize>(bias) == nullptr) return nullptr;
  const Vars& inputs = bias->producer->inputs;
  const std::optional<Tensor>& integers = inputs[0]->desc.value;
  const std::optional<Tensor>& own = inputs[1]->desc.value;
  const std::optional<Tensor>& of_sum = scale->desc.value;
  if (!integers || !own || !of_sum || integers->dtype() != DType::kI32 ||
      ProducedBy<Dequantize>(bias)->block_size != 0 ||
      !IsKnownToBeZero(inputs[2])) {
    return nullptr;
  }
  for (int64_t c = 0; c < integers->size(); ++c) {
    const double ratio =
        own->DoubleAt(c % own->size()) / of_sum->DoubleAt(c % of_sum->size());
    if (!(std::abs(ratio - 1) < 0x1p-22) ||
        std::abs(integers->DoubleAt(c)) > room) {
      return nullptr;
    }
  }
  return inputs[0];
}

// The right factor. Bytes there have been kept narrow, and their scale is the
// epilogue's.
std::optional<DequantizedFactor> RightFactor(const Node& node, int channel_axis,
                                             GraphBuilder& builder) {
  Var* weights = node.inputs[1];
  if (weights->desc.dtype != DType::kI8) {
    return DequantizedFactor::OfWeights(weights, channel_axis, builder);
  }
  return DequantizedFactor{weights, builder.Scalar(DType::kF32, 1),
                           builder.Scalar(DType::kI8, 0)};
}

// No epilogue scales by row, so that and all that follows it are left outside.
Var* ScaleRows(IntegerProduct product, Var* row_scales, GraphBuilder& builder) {
  Var* bias = std::exchange(product.shift, nullptr);
  Var* residual = std::exchange(product.residual, nullptr);
  const Activation activation = std::exchange(product.epilogue.activation, {});
  Formula y = Formula(builder, product.Build(builder)) *
              builder.Apply(Reshape{}, {row_scales, builder.Ints({-1, 1})});
  for (Var* addend : {bias, residual}) {
    if (addend != nullptr) y = y + addend;
  }
  if (activation.kind == Activation::Kind::kNone) return y;
  return y.Then(ToElemwise(activation));
}

Vars MultiplyIntegers(const Node& node, Rewriter& builder) {
  const auto* convolution = node.op.As<Convolution>();
  const auto* matmul = node.op.As<MatMul>();
  if (convolution == nullptr && matmul == nullptr) return {};
  const Epilogue& floats =
      matmul == nullptr ? convolution->epilogue : matmul->epilogue;
  if (floats.slopes) return {};
  const std::optional<Dims>& shape = node.inputs[1]->desc.shape;
  if (!shape || shape->size() < 2) return {};
  const int rank = static_cast<int>(shape->size());
  const int channel_axis =
      matmul == nullptr ? 0 : rank - (matmul->transpose_b ? 2 : 1);
  const DimsView summed =
      matmul == nullptr
          ? DimsView(*shape).subspan(1)
          : DimsView(*shape).subspan(rank - (matmul->transpose_b ? 1 : 2), 1);
  if (!IsStatic(summed)) return {};

  auto x = DequantizedFactor::OfActivations(node.inputs[0], builder);
  const bool by_rows = !x && matmul != nullptr && rank == 2;
  if (by_rows) x = DequantizedFactor::OfRows(node.inputs[0]);
  if (!x) return {};
  const auto w = RightFactor(node, channel_axis, builder);
  if (!w) return {};
  const double room =
      INT32_MAX - LargestTerm(*w) * static_cast<double>(ElementCount(summed));
  if (room < 0) return {};

  Convolution window = matmul == nullptr ? *convolution : Convolution{};
  window.epilogue = {};
  IntegerProduct product = {
      .op = matmul == nullptr ? Op(IntegerConvolution{window})
                              : Op(IntegerMatMul{matmul->transpose_b}),
      .origin = node.origin,
      .operands = {x->bytes, w->bytes, x->zero_point, w->zero_point},
      .epilogue = {.result = IntegerEpilogue::Result::kFloats,
                   .activation = floats.activation},
      .scale = by_rows ? w->scale : Formula(builder, x->scale) * w->scale};
  if (floats.scale) {
    product.scale =
        Formula(builder, product.scale) * node.inputs[floats.scale_index()];
  }
  if (floats.bias) {
    Var* bias = node.inputs[floats.bias_index()];
    if (!by_rows) product.bias = IntegerBias(bias, product.scale, room);
    if (product.bias == nullptr) product.shift = bias;
  }
  if (floats.residual) product.residual = node.inputs[floats.residual_index()];
  return {by_rows ? ScaleRows(product, x->scale, builder)
                  : product.Build(builder)};
}

// The Dequantize behind a Cast to f64, if it only takes zero points off bytes.
const Node* CentredBytes(const Var* var) {
  if (ProducedBy<Cast>(var) == nullptr || var->desc.dtype != DType::kF64) {
    return nullptr;
  }
  const Var* floats = var->producer->inputs[0];
  const Dequantize* op = ProducedBy<Dequantize>(floats);
  if (op == nullptr || *op != Dequantize{.axis = 0}) return nullptr;
  const Vars& inputs = floats->producer->inputs;
  const bool is_unscaled = HasOneElement(inputs[1]) && inputs[1]->desc.value &&
                           inputs[1]->desc.value->DoubleAt(0) == 1;
  return is_unscaled && IsByte(inputs[0]->desc.dtype) ? floats->producer
                                                      : nullptr;
}

Vars RecognizeIntegerConvolution(const Node& node, Rewriter& builder) {
  const auto* cast = node.op.As<Cast>();
  if (cast == nullptr || cast->to != DType::kI32) return {};
  const Convolution* window = ProducedBy<Convolution>(node.inputs[0]);
  if (window == nullptr || window->epilogue != Epilogue{} ||
      !node.inputs[0]->has_one_use()) {
    return {};
  }
  const Node* x = CentredBytes(node.inputs[0]->producer->inputs[0]);
  const Node* w = CentredBytes(node.inputs[0]->producer->inputs[1]);
  if (x == nullptr || w == nullptr || !HasOneElement(x->inputs[2]) ||
      !w->validated) {
    return {};
  }
  // The Cast saturates where an integer sum would wrap around.
  const DimsView summed = DimsView(*w->inputs[0]->desc.shape).subspan(1);
  if (ElementCount(summed) > INT32_MAX / (255 * 255)) return {};
  return {
      builder.Apply(IntegerConvolution{*window},
                    {x->inputs[0], w->inputs[0], x->inputs[2], w->inputs[2]})};
}

}  // namespace

constexpr Rewrite kMultiplyIntegers = {"multiply_integers", Stage::kKeepNarrow,
                                       MultiplyIntegers};
constexpr Rewrite kRecognizeIntegerConvolution = {
    "recognize_integer_convolution", Stage::kKeepNarrow,
    RecognizeIntegerConvolution};

}  // namespace tarn
