// Which axis of a pool's tensor is which. Kernels see every rank and format as
// the same five axes: batch, channel, depth, height and width, of which those
// that the tensor lacks have size 1.

#ifndef TARN_OPS_POOLING_AXES_H_
#define TARN_OPS_POOLING_AXES_H_

#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "engine/tensor/shape.h"
#include "ops/pooling/options.h"

namespace tarn::pooling {

inline constexpr int kSpatialAxes = 3;

// Depth, height and width.
using Spatial = std::array<int64_t, kSpatialAxes>;

struct Strides {
  int64_t PlaneOffset(int64_t image, int64_t plane) const {
    return image * batch + plane * channel;
  }
  int64_t Offset(const Spatial& at) const {
    return at[0] * spatial[0] + at[1] * spatial[1] + at[2] * spatial[2];
  }

  int64_t batch = 0;
  int64_t channel = 0;
  Spatial spatial = {};
};

class AxisRoles {
 public:
  // Refuses a shape whose rank does not suit `spatial_rank`.
  static absl::StatusOr<AxisRoles> Of(DimsView dims, int64_t spatial_rank,
                                      PoolFormat format);

  int spatial_rank() const { return spatial_rank_; }
  int channel_axis() const {
    return int{has_batch_} + (channels_last_ ? spatial_rank_ : 0);
  }

  int64_t Batch(DimsView dims) const { return has_batch_ ? dims[0] : 1; }
  int64_t Channels(DimsView dims) const { return dims[channel_axis()]; }
  DimsView SpatialPart(DimsView dims) const {
    return dims.subspan(first_spatial_axis(), spatial_rank_);
  }
  Dims WithSpatialPart(DimsView dims, DimsView spatial) const;

  Strides Arrange(DimsView strides) const;

  // Dense strides that keep each plane in one piece.
  Dims PlanarStrides(DimsView dims) const;

  // An element's index is its offset under these strides.
  Strides Numbering(PoolIndices indices, DimsView dims) const;

 private:
  int first_spatial_axis() const {
    return int{has_batch_} + (channels_last_ ? 0 : 1);
  }

  int spatial_rank_ = 2;
  bool has_batch_ = true;
  bool channels_last_ = false;
};

absl::Status CheckSpatialRank(int64_t spatial_rank);

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_AXES_H_
