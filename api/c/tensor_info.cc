#include "api/c/tensor_info.h"

#include <algorithm>
#include <iterator>

#include "api/c/boundary.h"

namespace tarn::c {
namespace {

// The two enums count alike, and C's numbers are for good.
constexpr bool Same(tarn_dtype c, DType engine) {
  return static_cast<int>(c) == static_cast<int>(engine);
}
static_assert(Same(TARN_F32, DType::kF32) && Same(TARN_BF16, DType::kBF16) &&
              Same(TARN_I64, DType::kI64) && Same(TARN_BOOL, DType::kBool));

bool IsDType(tarn_dtype dtype) {
  return static_cast<size_t>(dtype) < std::size(kDTypeNames);
}

}  // namespace

absl::StatusOr<DType> ReadDType(tarn_dtype dtype) {
  if (IsDType(dtype)) return static_cast<DType>(dtype);
  return Invalid(static_cast<int>(dtype), " is no tarn_dtype");
}

absl::StatusOr<Dims> ReadShape(const int64_t* shape, size_t rank) {
  if (rank > kMaxRank) {
    return Invalid("a shape has at most ", kMaxRank, " axes, not ", rank);
  }
  TARN_RETURN_IF_ERROR(CheckArray(shape, rank, "the shape"));
  Dims dims(shape, shape + rank);
  for (const int64_t dim : dims) {
    if (dim < 0) return Invalid("a shape cannot have the size ", dim);
  }
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  return dims;
}

void TensorInfos::Add(const std::string& name, const TensorDesc& desc,
                      const QuantizationByName& quantized,
                      absl::Span<const std::string> dim_names) {
  Axes& axes = axes_.emplace_back();
  const int rank = desc.shape ? static_cast<int>(desc.shape->size()) : -1;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t dim = (*desc.shape)[axis];
    axes.sizes[axis] = IsOpen(dim) ? -1 : dim;
    if (!IsOpen(dim)) continue;
    const auto index = static_cast<size_t>(DimNameIndex(dim));
    if (index < dim_names.size()) axes.names[axis] = dim_names[index].c_str();
  }
  const int64_t size = desc.is_static() ? ElementCount(*desc.shape) : 0;
  const auto [scale, zero_point] =
      FindQuantization(quantized, name).value_or(Quantization{0, 0});
  infos_.push_back({.name = name.c_str(),
                    .dtype = static_cast<tarn_dtype>(desc.dtype),
                    .rank = rank,
                    .shape = axes.sizes,
                    .dim_names = axes.names,
                    .bytes = static_cast<size_t>(size * SizeOf(desc.dtype)),
                    .scale = scale,
                    .zero_point = zero_point});
}

void TensorInfos::Add(const Plan& plan, const Port& port,
                      const QuantizationByName& quantized) {
  if (!port.is_bounded())
    return Add(port.name, {port.dtype, port.dims}, quantized);
  const BoundedShape& shape = plan.shapes[port.shape];
  Add(port.name, {port.dtype, shape.open}, quantized);
  for (size_t axis = 0; axis < shape.dim_names.size(); ++axis) {
    if (IsOpen(shape.open[axis]))
      axes_.back().names[axis] = shape.dim_names[axis].c_str();
  }
  infos_.back().bytes = ElementCount(port.dims) * SizeOf(port.dtype);
  infos_.back().max_shape = port.dims.data();
}

void TensorInfos::SetShape(size_t index, const Dims* shape,
                           const tarn_tensor_info& planned) {
  tarn_tensor_info& info = infos_[index];
  // The sizes are this list's own.
  std::copy_n(shape != nullptr ? shape->data() : planned.shape, info.rank,
              const_cast<int64_t*>(info.shape));
  info.bytes = shape != nullptr
                   ? ElementCount(*shape) * tarn_dtype_size(info.dtype)
                   : planned.bytes;
}

}  // namespace tarn::c

const char* tarn_dtype_name(tarn_dtype dtype) {
  return tarn::c::IsDType(dtype) ? tarn::kDTypeNames[dtype] : nullptr;
}

size_t tarn_dtype_size(tarn_dtype dtype) {
  return tarn::c::IsDType(dtype) ? SizeOf(static_cast<tarn::DType>(dtype)) : 0;
}
