#include "ops/quantization/integer_epilogue.h"

#include "engine/base/status.h"
#include "ops/simd/math/scalar_activation.h"

namespace tarn {
namespace {

absl::Status CheckPerChannel(absl::string_view role, const TensorDesc& desc,
                             int64_t channels) {
  TARN_RETURN_IF_ERROR(CheckDType(role, desc, {DType::kF32}));
  if (!desc.is_static() || ElementCount(*desc.shape) == 1) {
    return absl::OkStatus();
  }
  return CheckDims(role, desc, {channels});
}

float OfChannel(const TensorView& values, int64_t channel) {
  return values.as<float>()[values.size() == 1 ? 0 : channel];
}

}  // namespace

void IntegerEpilogue::Fields(FieldVisitor& visit) {
  static constexpr const char* kResultNames[] = {"sums", "floats", "bytes"};
  visit("result", result, kResultNames);
  visit("bias", bias);
  visit("scale", scale);
  visit("shift", shift);
  visit("residual", residual);
  visit("table", table);
  activation.Fields(visit);
  visit("signed", range.is_signed);
  visit("zero_point", range.zero_point);
  visit("low", range.low);
  visit("high", range.high);
  with_residual.Fields(visit);
}

DType IntegerEpilogue::first_type() const {
  if (result == Result::kBytes) return ByteType(range.is_signed);
  return result == Result::kSums ? DType::kI32 : DType::kF32;
}

absl::StatusOr<DType> IntegerEpilogue::Check(Descs inputs,
                                             const std::optional<Dims>& shape,
                                             int64_t channels) const {
  if ((result == Result::kSums && (scale || shift || residual)) ||
      (result != Result::kFloats && activates()) ||
      (result != Result::kBytes && table)) {
    return Invalid("the epilogue has a step that does not take ",
                   Name(first_type()));
  }
  TARN_RETURN_IF_ERROR(CheckByteRange(range));
  if (bias) {
    const TensorDesc& given = inputs[kBiasIndex];
    TARN_RETURN_IF_ERROR(CheckDType("the bias", given, {DType::kI32}));
    TARN_RETURN_IF_ERROR(CheckDims("the bias", given, {channels}));
  }
  if (scale) {
    TARN_RETURN_IF_ERROR(
        CheckPerChannel("the scale", inputs[scale_index()], channels));
  }
  if (shift) {
    TARN_RETURN_IF_ERROR(
        CheckPerChannel("the shift", inputs[shift_index()], channels));
  }
  DType dtype = first_type();
  if (residual) {
    const TensorDesc& given = inputs[residual_index()];
    if (shape) TARN_RETURN_IF_ERROR(CheckDims("the residual", given, *shape));
    if (result == Result::kBytes) {
      TARN_RETURN_IF_ERROR(CheckBytes("the residual", given));
      TARN_RETURN_IF_ERROR(with_residual.CheckParameters(dtype, given.dtype));
      dtype = ByteType(with_residual.range.is_signed);
    } else {
      TARN_RETURN_IF_ERROR(CheckDType("the residual", given, {dtype}));
    }
  }
  if (!table) return dtype;
  const TensorDesc& entries = inputs[table_index()];
  TARN_RETURN_IF_ERROR(CheckBytes("the table", entries));
  TARN_RETURN_IF_ERROR(CheckDims("the table", entries, {Lookup::kEntries}));
  return entries.dtype;
}

void IntegerEpilogue::FinishElement(const RunArgs& args, uint32_t sum,
                                    int64_t channel, int64_t index) const {
  const absl::Span<const TensorView> inputs = args.inputs;
  const TensorView& y = args.outputs[0];
  if (bias) sum += inputs[kBiasIndex].as<uint32_t>()[channel];
  if (result == Result::kSums) {
    y.as<uint32_t>()[index] = sum;
    return;
  }
  auto value = static_cast<float>(static_cast<int32_t>(sum));
  if (scale) value *= OfChannel(inputs[scale_index()], channel);
  if (shift) value += OfChannel(inputs[shift_index()], channel);
  if (result == Result::kFloats) {
    if (residual) value += inputs[residual_index()].as<float>()[index];
    y.as<float>()[index] = static_cast<float>(Activate(activation, value));
    return;
  }
  int64_t byte = range.Round(value);
  if (residual) {
    const ByteArithmetic& op = with_residual;
    const int64_t other = ByteAt(inputs[residual_index()], index);
    const float a = static_cast<float>(byte - op.a_zero_point) * op.a_factor;
    const float b = static_cast<float>(other - op.b_zero_point) * op.b_factor;
    byte = op.range.Round(op.multiplies ? a * b : a + b);
  }
  const auto bits = static_cast<uint8_t>(byte);
  y.as<uint8_t>()[index] =
      table ? inputs[table_index()].as<uint8_t>()[bits] : bits;
}

}  // namespace tarn
