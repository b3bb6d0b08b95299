#include "ops/movement/int_list.h"

#include <algorithm>
#include <numeric>

#include "engine/base/status.h"
#include "engine/graph/inference.h"

namespace tarn {
namespace {

// A number that happens to be the code of an open dimension is far out of every
// range, and means the same as its neighbour that is no code.
int64_t AsNumber(int64_t value) { return IsOpen(value) ? kOpenDim + 1 : value; }

}  // namespace

absl::StatusOr<std::optional<Dims>> KnownInts(absl::string_view role,
                                              const TensorDesc& desc,
                                              int64_t max_length) {
  TARN_RETURN_IF_ERROR(CheckDType(role, desc, {DType::kI64, DType::kI32}));
  TARN_RETURN_IF_ERROR(CheckRank(role, desc, 0, 1));
  if (!desc.is_static()) return std::nullopt;
  const int64_t length = ElementCount(*desc.shape);
  if (length > max_length) {
    return Invalid(role, " may have up to ", max_length, " entries, not ",
                   length);
  }
  if (desc.value) {
    TARN_ASSIGN_OR_RETURN(Dims values, desc.value->ToInts());
    std::transform(values.begin(), values.end(), values.begin(), AsNumber);
    return values;
  }
  if (!desc.partial_value) return Dims(length, kOpenDim);
  return desc.partial_value->ToInts();
}

absl::StatusOr<int64_t> KnownInt(absl::string_view role,
                                 const TensorDesc& desc) {
  if (desc.is_static() && ElementCount(*desc.shape) != 1) {
    return Invalid(role, " must be a single number, not ", ToString(desc));
  }
  TARN_ASSIGN_OR_RETURN(const std::optional<Dims> list, KnownInts(role, desc));
  return list ? list->front() : kOpenDim;
}

absl::StatusOr<Dims> NormalizeAxes(DimsView axes, int64_t rank) {
  Dims result;
  for (const int64_t listed : axes) {
    TARN_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(listed, rank));
    if (std::find(result.begin(), result.end(), axis) != result.end()) {
      return Invalid("axes ", ToString(axes), " list axis ", axis, " twice");
    }
    result.push_back(axis);
  }
  return result;
}

Dims FirstAxes(int64_t count) {
  Dims axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Dims ReadInts(const TensorView& list) {
  Dims values(list.size());
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = AsNumber(IntAt(list, i));
  }
  return values;
}

}  // namespace tarn
