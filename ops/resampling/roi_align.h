// RoiAlign(x, boxes, items): cuts each box out of an f32 image [N, C, H, W] and
// pools bilinear samples of it into `height` by `width` bins. `boxes` is f32
// [R, 4], as (left, top, right, bottom), and `items` [R] says which image of
// the batch each is on. The result is [R, C, height, width].

#ifndef TARN_OPS_RESAMPLING_ROI_ALIGN_H_
#define TARN_OPS_RESAMPLING_ROI_ALIGN_H_

#include "engine/graph/op.h"

namespace tarn {

struct RoiAlign {
  static constexpr absl::string_view kName = "RoiAlign";

  enum class Mode : uint8_t {
    kAverage,
    kMax,  // As in ONNX: of the weighted neighbours of all samples.
  };
  static constexpr const char* kModeNames[] = {"average", "max"};

  Mode mode = Mode::kAverage;
  int64_t height = 1;
  int64_t width = 1;
  // Along each side of a bin; 0 for as many as it covers pixels. More than 1024
  // fail the run.
  int64_t samples = 0;
  float scale = 1;  // From the coordinates of the boxes to pixels.
  // Whether the centre of the first pixel is at 0.5. If not it is at 0, and a
  // box is at least one pixel wide.
  bool half_pixel = true;

  void Fields(FieldVisitor& visit) {
    visit("mode", mode, kModeNames);
    visit("height", height);
    visit("width", width);
    visit("samples", samples);
    visit("scale", scale);
    visit("half_pixel", half_pixel);
  }
  bool operator==(const RoiAlign&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_ROI_ALIGN_H_
