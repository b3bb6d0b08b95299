#include "engine/tensor/layout.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace tarn {
namespace {

Dims LogicalOrder(size_t rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace

Dims PlainStrides(DimsView dims) {
  return StridesInOrder(dims, LogicalOrder(dims.size()));
}

Dims ChannelsLastStrides(DimsView dims) {
  Dims order = LogicalOrder(dims.size());
  if (order.size() > 2) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }
  return StridesInOrder(dims, order);
}

Dims StridesInOrder(DimsView dims, DimsView order) {
  Dims strides(dims.size());
  int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = stride;
    stride *= std::max<int64_t>(dims[*axis], 1);
  }
  return strides;
}

Dims StridesWithOutermost(DimsView dims, int axis) {
  Dims order = LogicalOrder(dims.size());
  if (axis > 0)
    std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  return StridesInOrder(dims, order);
}

Dims AxisOrder(DimsView dims, DimsView strides) {
  Dims weight(dims.size());
  int64_t previous = INT64_MAX;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] > 1 && strides[axis] != 0) {
      previous = std::abs(strides[axis]);
    }
    weight[axis] = previous;
  }
  Dims order = LogicalOrder(dims.size());
  // Not stable_sort, which allocates.
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return weight[a] != weight[b] ? weight[a] > weight[b] : a < b;
  });
  return order;
}

bool SameLayout(DimsView dims, DimsView a, DimsView b) {
  if (ElementCount(dims) == 0) return true;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != 1 && a[axis] != b[axis]) return false;
  }
  return true;
}

bool IsPlain(DimsView dims, DimsView strides) {
  return SameLayout(dims, strides, PlainStrides(dims));
}

bool IsDense(DimsView dims, DimsView strides) {
  return SameLayout(dims, strides,
                    StridesInOrder(dims, AxisOrder(dims, strides)));
}

std::optional<int64_t> RowPitch(DimsView dims, DimsView strides, int axis) {
  if (dims[axis] > 1 && strides[axis] != 1) return std::nullopt;
  int64_t pitch = dims[axis];
  int64_t rows = 1;
  for (int other = static_cast<int>(dims.size()) - 1; other >= 0; --other) {
    if (other == axis || dims[other] <= 1) continue;
    if (rows == 1) pitch = strides[other];
    if (strides[other] != pitch * rows) return std::nullopt;
    rows *= dims[other];
  }
  if (pitch < dims[axis]) return std::nullopt;
  return pitch;
}

std::string DescribeLayout(DimsView dims, DimsView strides) {
  if (IsPlain(dims, strides)) return "plain";
  if (dims.size() > 2) {
    if (const std::optional<int64_t> pitch = RowPitch(dims, strides, 1)) {
      return *pitch == dims[1] ? "channels-last"
                               : absl::StrCat("channels-last/", *pitch);
    }
  }
  return "strides" + ToString(strides);
}

}  // namespace tarn
