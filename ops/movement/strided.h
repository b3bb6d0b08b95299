// The arithmetic of views: how strides change when a tensor is reshaped,
// permuted, broadcast or cut without moving an element.

#ifndef TARN_OPS_MOVEMENT_STRIDED_H_
#define TARN_OPS_MOVEMENT_STRIDED_H_

#include <cstdint>
#include <optional>

#include "engine/tensor/tensor.h"

namespace tarn {

// result[i] = values[perm[i]]. An empty `perm` reverses.
Dims Permuted(DimsView values, DimsView perm);

// The strides that show a tensor broadcast to a shape of `rank` axes.
Dims BroadcastStrides(DimsView dims, DimsView strides, int rank);

// The strides that show a tensor, which has elements, in the shape `target`.
// There are none if that merges axes which do not nest in memory.
std::optional<Dims> ReshapedStrides(DimsView dims, DimsView strides,
                                    DimsView target);

// The dense layout nearest to `strides` for which ReshapedStrides has an
// answer: axes that merge come together where the innermost of them was.
Dims StridesThatReshape(DimsView dims, DimsView strides, DimsView target);

// The `size` positions from `start` on, along `axis`.
TensorView Narrowed(TensorView view, int axis, int64_t start, int64_t size);

// The same positions along `axis`, from the last to the first.
TensorView Reversed(const TensorView& view, int axis);

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_STRIDED_H_
