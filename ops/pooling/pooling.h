// Pooling(x) -> y [, indices]: one value from each position of a window that
// slides over the spatial axes.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_POOLING_POOLING_H_
#define TARN_OPS_POOLING_POOLING_H_

#include <cstdint>
#include <optional>

#include "engine/graph/op.h"
#include "ops/pooling/options.h"
#include "ops/window/window.h"

namespace tarn {

struct Pooling {
  static constexpr absl::string_view kName = "Pooling";

  enum class Mode : uint8_t {
    kMax,
    kAverage,            // Counts padding, but not ceil mode's overhang.
    kAverageExcludePad,  // Counts only the taps inside the input.
    kLp,                 // ONNX's: the p-th root of the sum of |x|^p.
    // PyTorch's: the p-th root of kAverage of x^p times the window's size.
    kSignedLp,
  };

  Mode mode = Mode::kMax;

  // One value for all axes, or one for each.
  Dims window = {};
  Dims strides = {};    // If empty, the window.
  Dims dilations = {};  // If empty, 1.
  Dims pads = {};       // May also hold all starts and then all ends.
  Padding padding = Padding::kExplicit;
  bool ceil_mode = false;

  // What an average divides by, instead of a count of taps.
  std::optional<int64_t> divisor_override = std::nullopt;
  // The integer that stands for zero in an i8 or u8 tensor.
  int64_t zero_point = 0;
  // The exponent of the Lp modes.
  float p = 2;
  // Also refuses what PyTorch refuses.
  bool strict = false;

  // An input that is just one axis longer than this has no batch.
  int64_t spatial_rank = 2;
  PoolFormat format = PoolFormat::kChannelsFirst;
  PoolIndices indices = PoolIndices::kNone;

  void Fields(FieldVisitor& visit);
  bool operator==(const Pooling&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_POOLING_POOLING_H_
