// AffineGrid(theta, size): the grid with which GridSample applies affine maps.
// `size` is the shape [N, C, spatial...] of the result of that, with k = 2 or 3
// spatial axes, and `theta` is f32 [N, k, k + 1].

#ifndef TARN_OPS_RESAMPLING_AFFINE_GRID_H_
#define TARN_OPS_RESAMPLING_AFFINE_GRID_H_

#include "engine/graph/op.h"

namespace tarn {

struct AffineGrid {
  static constexpr absl::string_view kName = "AffineGrid";

  bool align_corners = false;  // As for GridSample.

  void Fields(FieldVisitor& visit) { visit("align_corners", align_corners); }
  bool operator==(const AffineGrid&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_AFFINE_GRID_H_
