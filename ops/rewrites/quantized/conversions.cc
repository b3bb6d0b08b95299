#include "ops/rewrites/quantized/conversions.h"

#include "ops/movement/reshape.h"
#include "ops/quantization/byte_functions.h"
#include "ops/quantization/quantize.h"

namespace tarn {
namespace {

std::optional<Conversion> ConversionOf(const Node& node) {
  const Var* scale = node.inputs[1];
  const Var* zero_point = node.inputs[2];
  if (!IsByte(zero_point->desc.dtype) || !scale->desc.value ||
      !zero_point->desc.value || !HasOneElement(scale) ||
      !HasOneElement(zero_point)) {
    return std::nullopt;
  }
  const ByteCoding coding = {
      zero_point->desc.dtype,
      static_cast<float>(scale->desc.value->DoubleAt(0)),
      static_cast<int64_t>(zero_point->desc.value->DoubleAt(0))};
  // Far from the ends, a ratio or a product of scales is normal too.
  if (!(coding.scale > 0x1p-40F && coding.scale < 0x1p40F)) return std::nullopt;
  return Conversion{&node, coding};
}

}  // namespace

std::optional<Conversion> Conversion::OfQuantize(const Node& node) {
  if (node.op.As<Quantize>() == nullptr) return std::nullopt;
  return ConversionOf(node);
}

std::optional<Conversion> Conversion::Dequantizing(const Var* var) {
  if (ProducedBy<Dequantize>(var) == nullptr) return std::nullopt;
  return ConversionOf(*var->producer);
}

std::optional<ByteRange> Conversion::RangeAfter(
    const Activation& activation) const {
  const ByteRange whole =
      ByteRange::Whole(coding.dtype == DType::kI8, coding.zero_point);
  if (activation.kind == Activation::Kind::kNone) return whole;
  if (activation.kind != Activation::Kind::kClamp ||
      !(activation.alpha <= activation.beta)) {
    return std::nullopt;
  }
  return ByteRange{whole.is_signed, whole.zero_point,
                   whole.Round(activation.alpha / coding.scale),
                   whole.Round(activation.beta / coding.scale)};
}

bool HasOneElement(const Var* var) {
  return var->desc.is_static() && ElementCount(*var->desc.shape) == 1;
}

bool IsKnownToBeZero(const Var* var) {
  const std::optional<Tensor>& value = var->desc.value;
  for (int64_t i = 0; value && i < value->size(); ++i) {
    if (value->DoubleAt(i) != 0) return false;
  }
  return value.has_value();
}

Var* Flattened(Var* var, GraphBuilder& builder) {
  const Dims shape = HasOneElement(var) ? Dims{} : Dims{-1};
  if (var->desc.shape && var->desc.shape->size() == shape.size()) return var;
  return builder.Apply(Reshape{}, {var, builder.Ints(shape)});
}

}  // namespace tarn
