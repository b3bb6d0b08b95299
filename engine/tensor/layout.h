// How a tensor lies in memory: one stride per logical axis, in elements.
//
// Strides say all that the planner needs: the order of the axes (plain or
// channels-last), a slice of a wider tensor, a transposed or broadcast view.
// The stride of an axis of size 1 means nothing, so compare with SameLayout.

#ifndef TARN_ENGINE_TENSOR_LAYOUT_H_
#define TARN_ENGINE_TENSOR_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "engine/tensor/shape.h"

namespace tarn {

// Dense and row-major: what models declare and callers pass.
Dims PlainStrides(DimsView dims);

// Dense, with axis 1 of [N,C,...] innermost.
Dims ChannelsLastStrides(DimsView dims);

// Dense, with the axes in `order`, outermost first.
Dims StridesInOrder(DimsView dims, DimsView order);

// Plain, but that `axis` is outermost.
Dims StridesWithOutermost(DimsView dims, int axis);

// The axes from the outermost to the innermost. An axis that says nothing of
// the order (size 1, or broadcast) stays behind its logical predecessor.
Dims AxisOrder(DimsView dims, DimsView strides);

bool SameLayout(DimsView dims, DimsView a, DimsView b);
bool IsPlain(DimsView dims, DimsView strides);

// Whether the elements fill their memory without gaps, in any axis order.
bool IsDense(DimsView dims, DimsView strides);

// Sees the tensor as rows that run along `axis`, taken in the logical order of
// the other axes. If rows are contiguous and evenly spaced, gives the distance
// between them. With axis 1, that is a channels-last tensor's pixel stride.
std::optional<int64_t> RowPitch(DimsView dims, DimsView strides, int axis);

// "plain", "channels-last", "channels-last/256" (a pixel stride), or strides.
std::string DescribeLayout(DimsView dims, DimsView strides);

}  // namespace tarn

#endif  // TARN_ENGINE_TENSOR_LAYOUT_H_
