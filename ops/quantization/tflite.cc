#include "ops/quantization/tflite.h"

#include <cmath>
#include <vector>

#include "engine/base/status.h"
#include "ops/elementwise/bit_cast.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/regroup.h"
#include "ops/movement/transpose.h"
#include "ops/quantization/quantize.h"

namespace tarn {
namespace {

// x, then its scales and zero points: scalars, unless there are several.
Vars ConversionOperands(GraphBuilder& builder, Var* x, DType stored,
                        const TfliteQuantization& quantization) {
  const auto& [scales, zero_points, axis] = quantization;
  const Dims shape = scales.size() == 1 ? Dims{} : Dims{std::ssize(scales)};
  absl::StatusOr<Tensor> zeros = Tensor::Allocate(stored, shape);
  for (int64_t i = 0; zeros.ok() && i < zeros->size(); ++i) {
    // Integers are little-endian, so the first bytes are those that fit.
    std::memcpy(zeros->mutable_data() + i * SizeOf(stored), &zero_points[i],
                SizeOf(stored));
  }
  return {x, builder.Constant(Tensor::Of<float>(shape, scales)),
          builder.Constant(zeros)};
}

// Its real numbers, which the reader then stores as the output declares.
absl::StatusOr<Vars> ImportConversion(TfliteNode& node) {
  if (node.input_type(0).dtype == DType::kI32 ||
      node.output_type().dtype == DType::kI32) {
    return Unsupported("quantized activations of 32 bits are not supported");
  }
  node.FollowInputOrder();
  return Vars{node.input(0)};
}

// The reader has unpacked every sparse constant.
absl::StatusOr<Vars> ImportDensify(TfliteNode& node) {
  return Vars{node.stored(0)};
}

absl::StatusOr<Vars> ImportFakeQuant(TfliteNode& node) {
  const auto& options = node.options<tflite::FakeQuantOptions>();
  if (options.num_bits() < 2 || options.num_bits() > 16 ||
      !(options.min() < options.max())) {
    return Invalid("it cannot round to ", options.num_bits(), " bits between ",
                   options.min(), " and ", options.max());
  }
  const auto steps = static_cast<float>((1 << options.num_bits()) -
                                        (options.narrow_range() ? 2 : 1));
  const float scale = (options.max() - options.min()) / steps;
  // The range moves so that zero is one of its steps.
  const float zero =
      std::round(std::clamp(-options.min() / scale, 0.0F, steps));
  const float low = -zero * scale;
  node.FollowInputOrder();
  const Formula x =
      Formula(node.builder(), node.input(0))
          .Then(Elemwise{Elemwise::Mode::kClamp, low, (steps - zero) * scale});
  return Vars{((x - low) / scale + 0.5).Then(Elemwise::Mode::kFloor) * scale +
              low};
}

constexpr TfliteMapping kQuantizationMappings[] = {
    {"DENSIFY", 1, 1, ImportDensify},
    {"DEQUANTIZE", 1, 1, ImportConversion},
    {"FAKE_QUANT", 1, 1, ImportFakeQuant},
    {"QUANTIZE", 1, 1, ImportConversion},
};

}  // namespace

absl::Span<const TfliteMapping> QuantizationTfliteMappings() {
  return kQuantizationMappings;
}

Var* QuantizeAs(GraphBuilder& builder, Var* x, DType to,
                const TfliteQuantization& quantization) {
  return builder.Apply(Quantize{.axis = quantization.axis},
                       ConversionOperands(builder, x, to, quantization));
}

Var* DequantizeAs(GraphBuilder& builder, Var* x,
                  const TfliteQuantization& quantization) {
  return builder.Apply(
      Dequantize{.axis = quantization.axis},
      ConversionOperands(builder, x, x->desc.dtype, quantization));
}

bool TfliteProduct::is_dynamic() const {
  return node.input_type(input).dtype == DType::kF32 &&
         node.input_type(weights).is_quantized();
}

Var* TfliteProduct::RoundedItems(Var* floats, bool symmetric) const {
  GraphBuilder& builder = node.builder();
  const absl::StatusOr<Vars> rounded = builder.ApplyAll(
      DynamicQuantize{.per_item = true, .symmetric = symmetric}, {floats});
  return rounded.ok() ? builder.Apply(Dequantize{.axis = 0}, *rounded) : floats;
}

Var* TfliteProduct::Weights(DimsView perm) const {
  const TfliteType& type = node.input_type(weights);
  if (!is_dynamic() || type.dtype != DType::kU8)
    return node.input(weights, perm);
  // The first dynamic-range files call their signed weights unsigned.
  GraphBuilder& builder = node.builder();
  TfliteQuantization centred = type.quantization;
  std::ranges::fill(centred.zero_points, 0);
  Var* real = DequantizeAs(
      builder, builder.Apply(BitCast{DType::kI8}, {node.list(weights)}),
      centred);
  if (perm.empty()) return real;
  return builder.Apply(Transpose{Dims(perm.begin(), perm.end())}, {real});
}

absl::StatusOr<Var*> TfliteProduct::Bias() const {
  if (!node.HasInput(bias)) return nullptr;
  const DType dtype = node.input_type(bias).dtype;
  if (dtype != DType::kI32 && dtype != DType::kI64) {
    Var* floats = node.input(bias, {});
    return node.rank(bias) == 1 ? floats
                                : node.builder().Apply(Regroup{}, {floats});
  }
  const std::vector<float>& of_input =
      node.input_type(input).quantization.scales;
  std::vector<float> units = node.input_type(weights).quantization.scales;
  if (of_input.size() != 1 || units.empty()) {
    return Invalid("a bias of integers needs a quantized input and weights");
  }
  for (float& unit : units) unit *= of_input[0];
  GraphBuilder& builder = node.builder();
  if (dtype == DType::kI32) {
    return DequantizeAs(builder, node.list(bias),
                        {units, std::vector<int64_t>(units.size())});
  }
  return Formula(builder, node.list(bias)).To(DType::kF32) *
         builder.Constant(Tensor::Of<float>({std::ssize(units)}, units));
}

}  // namespace tarn
