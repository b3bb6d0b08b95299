// Resize(x, target[, region]): resamples x along some axes. An f32 `target`
// gives the scale of each, and an i64 one its new size. `region` is for kCrop
// alone. Nearest takes any type. The rest take f32, and u8 or i8, which they
// blend in f32, round to even and saturate. The modes are those of ONNX.

#ifndef TARN_OPS_RESAMPLING_RESIZE_H_
#define TARN_OPS_RESAMPLING_RESIZE_H_

#include "engine/graph/op.h"
#include "ops/resampling/interpolation.h"

namespace tarn {

struct Resize {
  static constexpr absl::string_view kName = "Resize";

  // Where output i lies in the input.
  enum class Coordinates : uint8_t {
    kHalfPixel,           // (i + 0.5) / scale - 0.5.
    kHalfPixelSymmetric,  // The same, centred if the size was rounded.
    kHalfPixelOrFirst,    // The same, but a single output lies at 0.
    kHalfPixelUnshifted,  // (i + 0.5) / scale.
    kAlignCorners,        // The first on the first, the last on the last.
    kAsymmetric,          // i / scale.
    // Corners aligned with an f32 `region`: all starts and then all ends, from
    // 0 for the first input to 1 for the last.
    kCrop,
  };
  static constexpr const char* kCoordinatesNames[] = {"half_pixel",
                                                      "half_pixel_symmetric",
                                                      "half_pixel_or_first",
                                                      "half_pixel_unshifted",
                                                      "align_corners",
                                                      "asymmetric",
                                                      "crop"};

  // Which input is the nearest.
  enum class Rounding : uint8_t {
    kHalfDown,
    kHalfUp,
    kDown,
    kUp,
    kUpIfShrinking,  // Else down.
  };
  static constexpr const char* kRoundingNames[] = {
      "half_down", "half_up", "down", "up", "up_if_shrinking"};

  // What target sizes mean: the result itself, or a box that it fits in or
  // covers, with one scale for all listed axes.
  enum class Aspect : uint8_t { kStretch, kFit, kCover };
  static constexpr const char* kAspectNames[] = {"stretch", "fit", "cover"};

  Interpolation interpolation = Interpolation::kNearest;
  Coordinates coordinates = Coordinates::kHalfPixel;
  Rounding rounding = Rounding::kHalfDown;
  Aspect aspect = Aspect::kStretch;
  Dims axes = {};  // What `target` and `region` list. If empty, all axes.
  // Whether the filter widens when shrinking, to take in every input.
  bool antialias = false;
  // Whether taps past an edge are dropped, rather than moved onto it.
  bool exclude_outside = false;
  float cubic_a = -0.75f;
  // For what kCrop places outside the input. Integers round and saturate.
  float outside_value = 0;
  // The byte that stands for zero. Ties go to an even distance from it.
  int64_t zero_point = 0;

  void Fields(FieldVisitor& visit) {
    visit("interpolation", interpolation, kInterpolationNames);
    visit("coordinates", coordinates, kCoordinatesNames);
    visit("rounding", rounding, kRoundingNames);
    visit("aspect", aspect, kAspectNames);
    visit("axes", axes);
    visit("antialias", antialias);
    visit("exclude_outside", exclude_outside);
    visit("cubic_a", cubic_a);
    visit("outside_value", outside_value);
    visit("zero_point", zero_point);
  }
  bool operator==(const Resize&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_RESIZE_H_
