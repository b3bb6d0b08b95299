// Shapes, always in the model's logical axis order.
//
// Before a graph is bound a dimension may be open. An open dimension is a
// negative code, anonymous or named, so an operator that merely copies it keeps
// its name without knowing.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_TENSOR_SHAPE_H_
#define TARN_ENGINE_TENSOR_SHAPE_H_

#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace tarn {

// No tensor has more axes, so a shape never allocates.
inline constexpr int kMaxRank = 10;

// No tensor has more elements (an empty axis counting as 1), so arithmetic on
// the sizes and byte offsets of a checked shape cannot overflow.
inline constexpr int64_t kMaxElements = int64_t{1} << 56;

// A shape, or any other short list of integers: strides, axes, pads.
using Dims = absl::InlinedVector<int64_t, kMaxRank>;
using DimsView = absl::Span<const int64_t>;

// An open dimension without a name. The codes lie far from the numbers that
// mean something in a Reshape or a Slice, so they can travel through those.
inline constexpr int64_t kOpenDim = -(int64_t{1} << 61);

// The open dimension that a graph's dim_names()[index] names, and back. The
// index of kOpenDim is -1.
constexpr int64_t NamedDim(int64_t index) { return kOpenDim - 1 - index; }
constexpr int64_t DimNameIndex(int64_t dim) { return kOpenDim - 1 - dim; }

constexpr bool IsOpen(int64_t dim) {
  return dim <= kOpenDim && dim > NamedDim(INT32_MAX);
}
bool IsStatic(DimsView dims);

// The product of a shape that passed CheckShape, or kOpenDim if it is open.
int64_t ElementCount(DimsView dims);

// Refuses negative sizes, and shapes past kMaxRank or kMaxElements.
absl::Status CheckShape(DimsView dims);

// Whether two dimensions are equal, or could turn out so.
constexpr bool MayEqual(int64_t a, int64_t b) {
  return a == b || IsOpen(a) || IsOpen(b);
}

// Gives the anonymous dimensions of `shape` the names that `hint` has in their
// places, if it is of the same rank.
void AdoptDimNames(DimsView hint, Dims& shape);

// NumPy's broadcasting.
absl::StatusOr<Dims> BroadcastShapes(DimsView a, DimsView b);

// Brings an axis that may count from the end into [0, rank).
absl::StatusOr<int> NormalizeAxis(int64_t axis, int64_t rank);

// "[1,3,?,?]", with names for open dimensions where `dim_names` has them.
std::string ToString(DimsView dims,
                     absl::Span<const std::string> dim_names = {});

// "[<=300,6]": `largest`, marked where `open` has an open dimension.
std::string ToStringWithBounds(DimsView largest, DimsView open);

}  // namespace tarn

#endif  // TARN_ENGINE_TENSOR_SHAPE_H_
