#include "ops/pooling/axes.h"

#include <algorithm>
#include <numeric>

#include "engine/base/status.h"
#include "engine/tensor/layout.h"

namespace tarn::pooling {

absl::Status CheckSpatialRank(int64_t spatial_rank) {
  if (spatial_rank >= 1 && spatial_rank <= kSpatialAxes) {
    return absl::OkStatus();
  }
  return Invalid("a pool has 1, 2 or 3 spatial axes, not ", spatial_rank);
}

absl::StatusOr<AxisRoles> AxisRoles::Of(DimsView dims, int64_t spatial_rank,
                                        PoolFormat format) {
  const auto rank = std::ssize(dims);
  if (spatial_rank == kSpatialRankOfInput) {
    spatial_rank = rank - 2;
    if (!CheckSpatialRank(spatial_rank).ok()) {
      return Invalid(
          "the input must have a batch, channels and 1 to 3 spatial "
          "axes, not shape ",
          ToString(dims));
    }
  }
  TARN_RETURN_IF_ERROR(CheckSpatialRank(spatial_rank));
  if (rank != spatial_rank + 1 && rank != spatial_rank + 2) {
    return Invalid("a pool over ", spatial_rank, " spatial axes takes rank ",
                   spatial_rank + 2, ", or ", spatial_rank + 1,
                   " without a batch, not shape ", ToString(dims));
  }
  AxisRoles roles;
  roles.spatial_rank_ = static_cast<int>(spatial_rank);
  roles.has_batch_ = rank == spatial_rank + 2;
  roles.channels_last_ = format == PoolFormat::kChannelsLast;
  return roles;
}

Dims AxisRoles::WithSpatialPart(DimsView dims, DimsView spatial) const {
  Dims result(dims.begin(), dims.end());
  std::ranges::copy(spatial, result.begin() + first_spatial_axis());
  return result;
}

Strides AxisRoles::Arrange(DimsView strides) const {
  Strides result = {.batch = has_batch_ ? strides[0] : 0,
                    .channel = strides[channel_axis()]};
  std::ranges::copy_backward(SpatialPart(strides), result.spatial.end());
  return result;
}

Dims AxisRoles::PlanarStrides(DimsView dims) const {
  Dims order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  if (channels_last_) {
    std::rotate(order.begin() + first_spatial_axis(), order.end() - 1,
                order.end());
  }
  return StridesInOrder(dims, order);
}

Strides AxisRoles::Numbering(PoolIndices indices, DimsView dims) const {
  if (indices == PoolIndices::kPlane) {
    return {.spatial = Arrange(PlanarStrides(dims)).spatial};
  }
  Dims order(dims.size());
  std::iota(order.begin(), order.end(), 0);
  if (indices == PoolIndices::kTensorColumnMajor) {
    std::ranges::reverse(
        absl::MakeSpan(order).subspan(first_spatial_axis(), spatial_rank_));
  }
  return Arrange(StridesInOrder(dims, order));
}

}  // namespace tarn::pooling
