// The elements that a Slice selects, with its bounds resolved on every axis.

#ifndef TARN_OPS_MOVEMENT_SLICE_REGION_H_
#define TARN_OPS_MOVEMENT_SLICE_REGION_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "engine/graph/inference.h"

namespace tarn {

struct SliceRegion {
  // `lists` are the operands after x. Unknown bounds give open sizes.
  static absl::StatusOr<SliceRegion> Of(DimsView input,
                                        absl::Span<const Dims> lists);

  // The same from a Slice's inputs. Nothing while x's rank, or which of its
  // axes are cut, is unknown.
  static absl::StatusOr<std::optional<SliceRegion>> Of(Descs inputs);

  // Where the region starts in a tensor with these strides, and its own.
  int64_t Offset(DimsView strides) const;
  Dims Strides(DimsView strides) const;

  // A start and a step mean something only beside a static size.
  Dims starts;
  Dims steps;
  Dims dims;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_SLICE_REGION_H_
