#include "ops/movement/slice_region.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/base/status.h"
#include "ops/movement/int_list.h"

namespace tarn {
namespace {

struct Cut {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = kOpenDim;
};

Cut CutAxis(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (start == 0 && step == 1 &&
      (end >= kMaxElements || (end == size && end != kOpenDim))) {
    return {.count = size};
  }
  if (!IsStatic({size, start, end, step})) return {};
  if (size == 0) return {.count = 0};
  if (start < 0) start += size;
  if (end < 0) end += size;
  const bool forward = step > 0;
  start = std::clamp<int64_t>(start, 0, forward ? size : size - 1);
  end = forward ? std::clamp<int64_t>(end, 0, size)
                : std::clamp<int64_t>(end, -1, size - 1);
  step = std::clamp(step, -size, size);
  const int64_t count =
      forward ? CeilDiv(end - start, step) : CeilDiv(start - end, -step);
  if (count <= 0) return {.count = 0};
  return {start, count == 1 ? 1 : step, count};
}

}  // namespace

absl::StatusOr<SliceRegion> SliceRegion::Of(DimsView input,
                                            absl::Span<const Dims> lists) {
  const Dims& starts = lists[0];
  const Dims& ends = lists[1];
  for (const Dims& list : lists) {
    if (list.size() != starts.size()) {
      return Invalid("starts, ends, axes and steps must be equally long: ",
                     ToString(starts), " meets ", ToString(list));
    }
  }
  TARN_ASSIGN_OR_RETURN(
      const Dims axes,
      NormalizeAxes(lists.size() > 2 ? lists[2] : FirstAxes(std::ssize(starts)),
                    std::ssize(input)));
  SliceRegion region{Dims(input.size(), 0), Dims(input.size(), 1),
                     Dims(input.begin(), input.end())};
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i];
    const int64_t step = lists.size() > 3 ? lists[3][i] : 1;
    if (step == 0) return Invalid("the step along axis ", axis, " is 0");
    const Cut cut = CutAxis(input[axis], starts[i], ends[i], step);
    region.starts[axis] = cut.start;
    region.steps[axis] = cut.step;
    region.dims[axis] = cut.count;
  }
  return region;
}

absl::StatusOr<std::optional<SliceRegion>> SliceRegion::Of(Descs inputs) {
  constexpr const char* kRoles[] = {"starts", "ends", "axes", "steps"};
  absl::InlinedVector<Dims, 4> lists;
  for (size_t i = 1; i < inputs.size(); ++i) {
    TARN_ASSIGN_OR_RETURN(auto list, KnownInts(kRoles[i - 1], inputs[i]));
    if (!list) return std::nullopt;
    lists.push_back(*std::move(list));
  }
  if (!inputs[0].shape || (lists.size() > 2 && !IsStatic(lists[2]))) {
    return std::nullopt;
  }
  return Of(*inputs[0].shape, lists);
}

int64_t SliceRegion::Offset(DimsView strides) const {
  int64_t offset = 0;
  for (size_t i = 0; i < dims.size(); ++i) offset += starts[i] * strides[i];
  return offset;
}

Dims SliceRegion::Strides(DimsView strides) const {
  Dims result = steps;
  for (size_t i = 0; i < dims.size(); ++i) result[i] *= strides[i];
  return result;
}

}  // namespace tarn
