#include "ops/matmul/narrow/stored_matrix.h"

#include <cstring>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

template <class T>
float UnalignedAt(const void* data, int64_t index) {
  T element = {};
  std::memcpy(&element, static_cast<const std::byte*>(data) + index * sizeof(T),
              sizeof(T));
  return element;
}

float FloatAt(const TensorView& view, int64_t index) {
  if (view.dtype == DType::kF32) return UnalignedAt<float>(view.data, index);
  return view.dtype == DType::kF16 ? UnalignedAt<Float16>(view.data, index)
                                   : UnalignedAt<BFloat16>(view.data, index);
}

}  // namespace

void MatrixFormat::Fields(FieldVisitor& visit) {
  visit("transposed", transposed);
  visit("block_size", block_size);
  codes.Fields(visit);
  visit("zero_point_bits", zero_points.bits);
  visit("zero_point_dims", zero_points.dims);
  visit("zero_point_row_padding", zero_points.row_padding);
  zero_points.is_signed = codes.is_signed;
}

absl::StatusOr<Dims> MatrixFormat::Check(const TensorDesc& weights,
                                         Descs parameters) const {
  constexpr DType kFloatTypes[] = {DType::kF32, DType::kF16, DType::kBF16};
  const auto is_static = [](const TensorDesc& x) { return x.is_static(); };
  if (!weights.is_static() || !std::ranges::all_of(parameters, is_static) ||
      block_size < 0) {
    return Invalid(
        "the weights must have static shapes, and a block size from 0 up");
  }
  const Dims& dims = has_blocks() ? codes.dims : *weights.shape;
  if (dims.size() != 2)
    return Invalid("the weights must be a matrix, not ", ToString(dims));
  Dims matrix = {dims[transposed ? 1 : 0], dims[transposed ? 0 : 1]};
  if (!has_blocks()) {
    TARN_RETURN_IF_ERROR(CheckDType("the weights", weights, kFloatTypes));
    return matrix;
  }
  // Signed bytes are as good as unsigned ones to unpack.
  const auto as_bytes = [](const TensorDesc& x) {
    return TensorDesc{x.dtype == DType::kI8 ? DType::kU8 : x.dtype, x.shape};
  };
  TARN_RETURN_IF_ERROR(
      codes.InferOutputAttrsFallible({as_bytes(weights)}).status());
  TARN_RETURN_IF_ERROR(
      zero_points.InferOutputAttrsFallible({as_bytes(parameters[1])}).status());
  TARN_RETURN_IF_ERROR(CheckDType("the scales", parameters[0], kFloatTypes));
  Dims blocks = dims;
  blocks[transposed ? 1 : 0] = CeilDiv(matrix[0], block_size);
  const int64_t scales = ElementCount(*parameters[0].shape);
  if ((scales != 1 && scales != ElementCount(blocks)) ||
      (ElementCount(zero_points.dims) != 1 && zero_points.dims != blocks) ||
      zero_points.bits != codes.bits ||
      zero_points.is_signed != codes.is_signed) {
    return Invalid("the scales ", ToString(parameters[0]),
                   " and the zero points ", ToString(zero_points.dims),
                   " do not suit the blocks ", ToString(blocks));
  }
  return matrix;
}

StoredMatrix::StoredMatrix(const MatrixFormat& format,
                           const TensorView& weights,
                           absl::Span<const TensorView> parameters)
    : format_(format), weights_(weights), parameters_(parameters) {
  const Dims& dims = format.has_blocks() ? format.codes.dims : weights.dims;
  depth_ = dims[format.transposed ? 1 : 0];
  columns_ = dims[format.transposed ? 0 : 1];
  if (!format.has_blocks()) return;
  if (parameters[0].size() != 1) {
    scale_pitch_ =
        format.transposed ? CeilDiv(depth_, format.block_size) : columns_;
  }
  has_one_zero_point_ = ElementCount(format.zero_points.dims) == 1;
}

float StoredMatrix::At(int64_t k, int64_t column) const {
  if (!format_.has_blocks())
    return FloatAt(weights_, IndexOf(k, column, weights_.dims[1]));
  const int64_t block = k / format_.block_size;
  return static_cast<float>(Code(k, column) - ZeroPoint(block, column)) *
         Scale(block, column);
}

float StoredMatrix::Scale(int64_t block, int64_t column) const {
  return FloatAt(parameters_[0],
                 scale_pitch_ == 0 ? 0 : IndexOf(block, column, scale_pitch_));
}

int StoredMatrix::ZeroPoint(int64_t block, int64_t column) const {
  const Unpack& packed = format_.zero_points;
  return packed.UnsignedAt(
      parameters_[1].as<uint8_t>(),
      has_one_zero_point_ ? 0 : IndexOf(block, column, packed.pitch()));
}

}  // namespace tarn
