#include "engine/io/tflite/tensors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/ascii.h"
#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "engine/io/tflite/lists.h"
#include "engine/io/tflite/sparse.h"

namespace tarn {
namespace {

using tflite::TensorType;

std::optional<DType> ElementType(TensorType type) {
  constexpr std::pair<TensorType, DType> kTypes[] = {
      {TensorType::FLOAT32, DType::kF32},
      {TensorType::FLOAT64, DType::kF64},
      {TensorType::FLOAT16, DType::kF16},
      {TensorType::BFLOAT16, DType::kBF16},
      {TensorType::INT4, DType::kI8},
      {TensorType::INT8, DType::kI8},
      {TensorType::INT16, DType::kI16},
      {TensorType::INT32, DType::kI32},
      {TensorType::INT64, DType::kI64},
      {TensorType::UINT8, DType::kU8},
      {TensorType::UINT16, DType::kU16},
      {TensorType::UINT32, DType::kU32},
      {TensorType::UINT64, DType::kU64},
      {TensorType::BOOL, DType::kBool},
      {TensorType::COMPLEX64, DType::kF32},
      {TensorType::INT2, DType::kI8},
      {TensorType::UINT4, DType::kU8}};
  for (const auto& [theirs, ours] : kTypes) {
    if (theirs == type) return ours;
  }
  return std::nullopt;
}

// 0 for a type of whole bytes.
int PackedBits(TensorType type) {
  if (type == TensorType::INT2) return 2;
  return type == TensorType::INT4 || type == TensorType::UINT4 ? 4 : 0;
}

std::string NameOfType(TensorType type) {
  const absl::string_view name = tflite::EnumNameTensorType(type);
  return name.empty() ? absl::StrCat("type ", static_cast<int>(type))
                      : absl::AsciiStrToLower(name);
}

absl::Status ReadShapes(const tflite::Tensor& tensor, TfliteType& type) {
  type.shape = tflite::ToInts(tensor.shape());
  Dims signature = tflite::ToInts(tensor.shape_signature());
  if (signature.size() != type.shape.size()) signature = type.shape;
  for (size_t axis = 0; axis < signature.size(); ++axis) {
    // Some converters write an open dimension into the shape itself.
    if (type.shape[axis] == -1) type.shape[axis] = 1;
    type.open_shape.push_back(signature[axis] < 0 ? kOpenDim
                                                  : type.shape[axis]);
  }
  return CheckShape(type.shape);
}

bool Fits(int64_t value, DType dtype) {
  const int64_t count = int64_t{1} << (8 * SizeOf(dtype));
  const bool is_signed = dtype == DType::kI8 || dtype == DType::kI16;
  const int64_t lowest = is_signed ? -count / 2 : 0;
  return value >= lowest && value < lowest + count;
}

absl::Status CheckQuantization(const TfliteType& type) {
  const auto& [scales, zero_points, axis] = type.quantization;
  if (zero_points.size() != scales.size()) {
    return Invalid("it has ", scales.size(), " scales, but ",
                   zero_points.size(), " zero points");
  }
  if (scales.size() > 1 && (axis < 0 || axis >= std::ssize(type.shape) ||
                            type.shape[axis] != std::ssize(scales))) {
    return Invalid("its ", scales.size(), " scales do not fit axis ", axis,
                   " of ", ToString(type.shape));
  }
  for (size_t i = 0; i < scales.size(); ++i) {
    if (!std::isfinite(scales[i]) || scales[i] < 0) {
      return Invalid("a scale must be finite and not negative, not ",
                     scales[i]);
    }
    if (!Fits(zero_points[i], type.dtype)) {
      return Invalid("the zero point ", zero_points[i], " does not fit in ",
                     Name(type.dtype));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadQuantization(const tflite::QuantizationParameters& stated,
                              TfliteType& type) {
  if (stated.details_type() != 0) {
    type.foreign = "blockwise or custom quantization";
    return absl::OkStatus();
  }
  TfliteQuantization read;
  for (const float scale : tflite::Each(stated.scale())) {
    read.scales.push_back(scale);
  }
  // A lone scale of 0 is how old files say that there is none.
  if (read.scales.empty() || read.scales == std::vector<float>{0}) {
    return absl::OkStatus();
  }
  for (const int64_t zero : tflite::ToInts(stated.zero_point())) {
    read.zero_points.push_back(zero);
  }
  if (read.zero_points.size() <= 1) {
    const int64_t zero = read.zero_points.empty() ? 0 : read.zero_points[0];
    read.zero_points.assign(read.scales.size(), zero);
  }
  if (read.scales.size() > 1) read.axis = stated.quantized_dimension();
  type.quantization = std::move(read);
  return CheckQuantization(type);
}

// A byte's first element is in its lowest bits.
void UnpackBits(absl::string_view packed, int bits, Tensor& bytes) {
  const int sign = bytes.dtype() == DType::kI8 ? 1 << (bits - 1) : 0;
  auto* to = bytes.mutable_data<int8_t>();
  for (int64_t i = 0, count = bytes.size(); i < count; ++i) {
    const int field =
        static_cast<uint8_t>(packed[i * bits / 8]) >> (i * bits % 8) &
        ((1 << bits) - 1);
    to[i] = static_cast<int8_t>((field ^ sign) - sign);
  }
}

}  // namespace

absl::StatusOr<Tensor> TfliteZeros(const TfliteType& type, TfliteFile& file) {
  TARN_RETURN_IF_ERROR(
      file.SpendBytes(ElementCount(type.shape) * SizeOf(type.dtype)));
  TARN_ASSIGN_OR_RETURN(Tensor zeros, Tensor::Allocate(type.dtype, type.shape));
  std::fill_n(zeros.mutable_data(), zeros.bytes(), std::byte{0});
  return zeros;
}

absl::StatusOr<TfliteType> ReadTfliteType(const tflite::Tensor& tensor,
                                          TfliteFile& file) {
  const tflite::QuantizationParameters* stated = tensor.quantization();
  TARN_RETURN_IF_ERROR(file.SpendEntries(
      tflite::Length(tensor.shape()) +
      tflite::Length(tensor.shape_signature()) +
      (stated == nullptr ? 0
                         : tflite::Length(stated->scale()) +
                               tflite::Length(stated->zero_point()))));
  TfliteType type = {.is_complex = tensor.type() == TensorType::COMPLEX64,
                     .is_variable = tensor.is_variable()};
  TARN_RETURN_IF_ERROR(ReadShapes(tensor, type));
  const std::optional<DType> dtype = ElementType(tensor.type());
  if (!dtype) {
    type.foreign = NameOfType(tensor.type());
    return type;
  }
  if (PackedBits(tensor.type()) != 0 &&
      file.BufferAt(tensor.buffer()).value_or("").empty()) {
    type.foreign = "computed " + NameOfType(tensor.type());
    return type;
  }
  type.dtype = *dtype;
  if (stated != nullptr && IsInteger(*dtype) && SizeOf(*dtype) <= 2) {
    TARN_RETURN_IF_ERROR(ReadQuantization(*stated, type));
  }
  return type;
}

absl::StatusOr<std::optional<Tensor>> ReadTfliteConstant(
    const tflite::Tensor& tensor, const TfliteType& type, TfliteFile& file) {
  if (tensor.external_buffer() != 0) {
    return Unsupported("its elements lie in another file");
  }
  TARN_ASSIGN_OR_RETURN(const absl::string_view data,
                        file.BufferAt(tensor.buffer()));
  const int64_t count = ElementCount(type.shape);
  const bool is_sparse = tensor.sparsity() != nullptr;
  if (data.empty() && !is_sparse) {
    if (!tensor.is_variable() && count > 0) return std::nullopt;
    return TfliteZeros(type, file);
  }
  const int bits = PackedBits(tensor.type());
  if (type.is_complex || (bits != 0 && is_sparse)) {
    return Unsupported("a", is_sparse ? " sparse" : "", " constant of ",
                       NameOfType(tensor.type()), " is not supported");
  }
  if (is_sparse) {
    TARN_ASSIGN_OR_RETURN(Tensor dense, TfliteZeros(type, file));
    TARN_RETURN_IF_ERROR(Densify(*tensor.sparsity(), data, file, dense));
    return dense;
  }
  const int64_t needed =
      bits != 0 ? CeilDiv(count * bits, 8) : count * SizeOf(type.dtype);
  // LiteRT takes a longer buffer too.
  if (std::ssize(data) < needed) {
    return Invalid(NameOfType(tensor.type()), ToString(type.shape), " takes ",
                   needed, " bytes, but its buffer has ", data.size());
  }
  if (bits == 0 && type.dtype != DType::kBool) {
    return Tensor::Within(file.bytes(),
                          data.data() - file.bytes()->chars().data(),
                          type.dtype, type.shape);
  }
  TARN_ASSIGN_OR_RETURN(Tensor unpacked, TfliteZeros(type, file));
  if (bits != 0) {
    UnpackBits(data, bits, unpacked);
  } else {
    std::transform(data.begin(), data.begin() + count,
                   unpacked.mutable_data<bool>(),
                   [](char byte) { return byte != 0; });
  }
  return unpacked;
}

}  // namespace tarn
