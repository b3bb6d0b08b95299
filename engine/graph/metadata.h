// What a model says of itself beside its graph. None of it changes a result:
// it tells an app how to prepare inputs and how to read outputs.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_GRAPH_METADATA_H_
#define TARN_ENGINE_GRAPH_METADATA_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/tensor/shape.h"

namespace tarn {

// What becomes of a picture whose proportions are not the input's.
enum class Fit : uint32_t {
  kCrop,       // It covers the input, which gets its centre.
  kLetterbox,  // It lies whole in the middle, between grey bars.
  kStretch,
};

inline constexpr const char* kFitNames[] = {"crop", "letterbox", "stretch"};

// How a picture becomes an input.
struct Preprocessing {
  // What torchvision's ImageNet classifiers expect: 256 cropped to 224.
  static Preprocessing ImageNet();

  // Refuses values that make no sense, such as a deviation of 0.
  absl::Status Check() const;
  bool normalizes() const {
    return !mean.empty() || !deviation.empty() || white != 1;
  }

  bool operator==(const Preprocessing&) const = default;

  // A float input gets (level - mean) / deviation, with levels from 0 to
  // `white`. Each list is empty, or has one value for all channels or one for
  // each of three, in the input's order.
  std::vector<float> mean = {};
  std::vector<float> deviation = {};
  // How much of the resized picture's shorter side the crop keeps.
  double crop_fraction = 1;
  // The size of a side that the model leaves open; 0 is the picture's own.
  int64_t open_side = 0;
  Fit fit = Fit::kCrop;
  bool bgr = false;  // Whether the input has blue first.
  float white = 1;
};

// What the integers of an input or an output stand for:
// real = (integer - zero_point) * scale.
struct Quantization {
  bool operator==(const Quantization&) const = default;

  float scale = 1;
  int32_t zero_point = 0;
};

// "scale 0.5, zero point -128".
std::string ToString(const Quantization& quantization);

using QuantizationByName = std::map<std::string, Quantization>;

// None if `name` is not among them.
std::optional<Quantization> FindQuantization(const QuantizationByName& all,
                                             const std::string& name);

struct Metadata {
  bool operator==(const Metadata&) const = default;

  // Free text by key, such as ONNX's metadata_props.
  std::map<std::string, std::string> properties = {};
  // The names of a classifier's classes.
  std::vector<std::string> labels = {};
  std::optional<Preprocessing> preprocessing = std::nullopt;
  // Of those that have one scale, as in a quantized .tflite file.
  QuantizationByName input_quantization = {};
  QuantizationByName output_quantization = {};
  // What a plan takes for an input with open dimensions that nothing binds.
  std::map<std::string, Dims> default_shapes = {};
  // Every plan has these in Bindings::max_dims, unless it has its own.
  std::map<std::string, int64_t> max_dims = {};
};

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_METADATA_H_
