#include "ops/quantization/byte_functions.h"

#include "engine/base/status.h"
#include "ops/elementwise/walk.h"

namespace tarn {

absl::Status CheckBytes(absl::string_view role, const TensorDesc& desc) {
  return CheckDType(role, desc, {DType::kU8, DType::kI8});
}

absl::Status CheckByteRange(const ByteRange& range) {
  if (range.is_valid()) return absl::OkStatus();
  return Invalid("a zero point of ", range.zero_point, " and a range from ",
                 range.low, " to ", range.high, " do not suit ",
                 Name(ByteType(range.is_signed)));
}

absl::StatusOr<Inferred> Lookup::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_RETURN_IF_ERROR(CheckBytes("the input", inputs[0]));
  TARN_RETURN_IF_ERROR(CheckBytes("the table", inputs[1]));
  TARN_RETURN_IF_ERROR(CheckDims("the table", inputs[1], {kEntries}));
  return Inferred::From(inputs, {{inputs[1].dtype, inputs[0].shape}});
}

// Both hooks take any strides, so that their kernel can call them too.
absl::Status Lookup::ApplyOnPhysicalTensor(const RunArgs& args) const {
  ForEachBlockOfRuns({args.inputs.first(1), args.outputs, args.threads},
                     [&](const ElementBlock& block) {
                       simd::LookUp(args.inputs[1].as<uint8_t>(), block);
                     });
  return absl::OkStatus();
}

void ByteArithmetic::Fields(FieldVisitor& visit) {
  visit("multiplies", multiplies);
  visit("a_zero_point", a_zero_point);
  visit("a_factor", a_factor);
  visit("b_zero_point", b_zero_point);
  visit("b_factor", b_factor);
  visit("y_signed", range.is_signed);
  visit("y_zero_point", range.zero_point);
  visit("y_low", range.low);
  visit("y_high", range.high);
}

absl::Status ByteArithmetic::CheckParameters(DType a, DType b) const {
  for (const simd::ByteTerm& term : On(a, b).terms) {
    TARN_RETURN_IF_ERROR(
        CheckByteRange(ByteRange::Whole(term.is_signed, term.zero_point)));
  }
  return CheckByteRange(range);
}

simd::Combination ByteArithmetic::On(DType a, DType b) const {
  return {multiplies,
          {{{a == DType::kI8, a_zero_point, a_factor},
            {b == DType::kI8, b_zero_point, b_factor}}},
          range};
}

absl::StatusOr<Inferred> ByteArithmetic::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  const TensorDesc& a = inputs[0];
  const TensorDesc& b = inputs[1];
  TARN_RETURN_IF_ERROR(CheckBytes("a", a));
  TARN_RETURN_IF_ERROR(CheckBytes("b", b));
  TARN_RETURN_IF_ERROR(CheckParameters(a.dtype, b.dtype));
  TensorDesc output = {ByteType(range.is_signed)};
  if (a.shape && b.shape) {
    TARN_ASSIGN_OR_RETURN(output.shape, BroadcastShapes(*a.shape, *b.shape));
  }
  return Inferred::From(inputs, {output});
}

absl::Status ByteArithmetic::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const simd::Combination how = On(args.inputs[0].dtype, args.inputs[1].dtype);
  ForEachBlockOfRuns(
      args, [&](const ElementBlock& block) { simd::Combine(how, block); });
  return absl::OkStatus();
}

}  // namespace tarn
