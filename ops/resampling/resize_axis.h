// The geometry of a Resize. It is separable, so each axis is a problem of its
// own: where its outputs lie, and which inputs make each of them.

#ifndef TARN_OPS_RESAMPLING_RESIZE_AXIS_H_
#define TARN_OPS_RESAMPLING_RESIZE_AXIS_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "ops/resampling/resize.h"

namespace tarn {

struct ResizeAxis {
  bool is_resized() const {
    return output != input || length != static_cast<double>(input) ||
           start != 0 || end != 1;
  }

  // Where output `i` lies in the input.
  double Coordinate(const Resize& op, int64_t i) const;

  int64_t TapCount(const Resize& op) const;

  // Fills two tables of TapCount() * output entries; see simd::Taps.
  void FillTaps(const Resize& op, int32_t* index, float* weight) const;

  int64_t input = 1;
  int64_t output = 1;
  double length = 1;  // The input times the scale, before it is rounded.
  double start = 0;   // The region of Coordinates::kCrop.
  double end = 1;
};

using ResizeAxes = absl::InlinedVector<ResizeAxis, kMaxRank>;

// One entry for each of `dims`, from the plain operands after x. Open sizes, in
// `dims` or in the target, give open outputs. Allocates nothing.
absl::StatusOr<ResizeAxes> ResolveResize(const Resize& op, DimsView dims,
                                         absl::Span<const TensorView> operands);

// The same from a node's inputs, whose values must be known at least in part.
absl::StatusOr<ResizeAxes> ResolveResize(const Resize& op, Descs inputs);

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_RESIZE_AXIS_H_
