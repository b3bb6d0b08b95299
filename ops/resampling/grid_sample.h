// GridSample(x, grid): reads an f32 image [N, C, spatial...] at the points of a
// grid [N, points..., coordinates], and gives [N, C, points...]. There are 1 to
// 3 spatial axes. Coordinates go from the last axis to the first (x, y, z), and
// from -1 at one edge to 1 at the other.

#ifndef TARN_OPS_RESAMPLING_GRID_SAMPLE_H_
#define TARN_OPS_RESAMPLING_GRID_SAMPLE_H_

#include "engine/graph/op.h"
#include "ops/resampling/interpolation.h"

namespace tarn {

struct GridSample {
  static constexpr absl::string_view kName = "GridSample";

  // What lies outside the image.
  enum class Outside : uint8_t { kZeros, kBorder, kReflection };
  static constexpr const char* kOutsideNames[] = {"zeros", "border",
                                                  "reflection"};

  Interpolation interpolation = Interpolation::kLinear;
  Outside outside = Outside::kZeros;
  // Whether the edges are the centres of the outer pixels, or their far sides.
  bool align_corners = false;

  void Fields(FieldVisitor& visit) {
    visit("interpolation", interpolation, kInterpolationNames);
    visit("outside", outside, kOutsideNames);
    visit("align_corners", align_corners);
  }
  bool operator==(const GridSample&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_GRID_SAMPLE_H_
