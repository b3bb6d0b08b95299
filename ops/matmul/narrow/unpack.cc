#include "ops/matmul/narrow/unpack.h"

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"

namespace tarn {

absl::StatusOr<Inferred> Unpack::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  TARN_RETURN_IF_ERROR(
      CheckDType("the packed tensor", inputs[0], {DType::kU8}));
  if (bits != 2 && bits != 4 && bits != 8)
    return Invalid("the integers must have 2, 4 or 8 bits, not ", bits);
  if (!IsStatic(dims) || !CheckShape(dims).ok() || row_padding < 0 ||
      row_padding > kMaxElements) {
    return Invalid("it cannot give ", ToString(dims), " from rows padded by ",
                   row_padding);
  }
  Dims padded = dims.empty() ? Dims{1} : dims;
  padded.back() = pitch();
  TARN_RETURN_IF_ERROR(CheckShape(padded));
  const int64_t bytes = CeilDiv(ElementCount(padded) * bits, 8);
  if (inputs[0].is_static() && ElementCount(*inputs[0].shape) != bytes) {
    return Invalid(ToString(padded), " integers of ", bits, " bits take ",
                   bytes, " bytes, unlike ", ToString(inputs[0]));
  }
  return Inferred::From(inputs, {{is_signed ? DType::kI8 : DType::kU8, dims}});
}

absl::Status Unpack::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const auto* bytes = args.inputs[0].as<uint8_t>();
  auto* to = args.outputs[0].as<uint8_t>();
  const int64_t length = pitch() - row_padding;
  const int64_t rows = args.outputs[0].size() / length;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < length; ++i)
      *to++ =
          static_cast<uint8_t>(UnsignedAt(bytes, row * pitch() + i) - offset());
  }
  return absl::OkStatus();
}

}  // namespace tarn
