#include "ops/movement/strided.h"

#include <cstddef>
#include <iterator>

#include "engine/tensor/layout.h"

namespace tarn {

Dims Permuted(DimsView values, DimsView perm) {
  if (perm.empty()) return {values.rbegin(), values.rend()};
  Dims result;
  for (const int64_t axis : perm) result.push_back(values[axis]);
  return result;
}

Dims BroadcastStrides(DimsView dims, DimsView strides, int rank) {
  Dims result(rank, 0);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != 1) result[rank - dims.size() + axis] = strides[axis];
  }
  return result;
}

std::optional<Dims> ReshapedStrides(DimsView dims, DimsView strides,
                                    DimsView target) {
  // From the inside out, each new axis is cut from a run of evenly spaced
  // elements, which grows by the next old axis whenever it falls short.
  Dims result(target.size());
  int64_t run = 1;
  int64_t stride = 1;
  size_t old_axis = dims.size();
  for (size_t axis = target.size(); axis-- > 0;) {
    while (run % target[axis] != 0) {
      if (dims[--old_axis] == 1) continue;
      if (run == 1) stride = strides[old_axis];
      if (strides[old_axis] != stride * run) return std::nullopt;
      run *= dims[old_axis];
    }
    result[axis] = stride;
    stride *= target[axis];
    run /= target[axis];
  }
  return result;
}

Dims StridesThatReshape(DimsView dims, DimsView strides, DimsView target) {
  // Old axes that one new axis spans share a group, named by its last axis.
  Dims group(dims.size());
  int64_t run = 1;
  size_t old_axis = dims.size();
  for (size_t axis = target.size(); axis-- > 0; run /= target[axis]) {
    while (run % target[axis] != 0) {
      --old_axis;
      group[old_axis] =
          run == 1 ? static_cast<int64_t>(old_axis) : group[old_axis + 1];
      run *= dims[old_axis];
    }
  }
  // Each group moves, in its logical order, to where its innermost axis is.
  const Dims order = AxisOrder(dims, strides);
  Dims height(dims.size(), 0);
  for (int64_t i = 0; i < std::ssize(order); ++i) {
    if (dims[order[i]] > 1) height[group[order[i]]] = std::ssize(order) - i;
  }
  Dims heights = group;
  for (int64_t& each : heights) each = height[each];
  return StridesInOrder(dims, AxisOrder(dims, heights));
}

TensorView Narrowed(TensorView view, int axis, int64_t start, int64_t size) {
  view.dims[axis] = size;
  if (view.size() > 0) {
    view.data =
        view.as<std::byte>() + start * view.strides[axis] * SizeOf(view.dtype);
  }
  return view;
}

TensorView Reversed(const TensorView& view, int axis) {
  TensorView reversed =
      Narrowed(view, axis, view.dims[axis] - 1, view.dims[axis]);
  reversed.strides[axis] *= -1;
  return reversed;
}

}  // namespace tarn
