// A pool with its shapes known, as kernels see it. Ranks, formats, padding
// rules and the difference between Pooling and AdaptivePooling end here.
//
// A window is a box: along each of three axes, an output reads a row of evenly
// spaced taps. The number that an average divides by is a product over the axes
// too. So every pool can be done one axis at a time.

#ifndef TARN_OPS_POOLING_PROBLEM_H_
#define TARN_OPS_POOLING_PROBLEM_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/status/statusor.h"
#include "ops/pooling/adaptive_pooling.h"
#include "ops/pooling/axes.h"
#include "ops/pooling/pooling.h"
#include "ops/window/window.h"

namespace tarn::pooling {

// The taps of one output along one axis that fall inside the input.
struct Taps {
  int64_t first = 0;  // The position of the first.
  int64_t count = 0;
  int64_t divisor = 1;  // This axis's share of an average's. May be 0.
};

struct Axis : WindowAxis {
  // Which taps an average counts.
  enum class Counting : uint8_t { kNone, kInsideInput, kInsidePadding };

  Taps TapsOf(int64_t out) const {
    if (!is_irregular) {
      const int64_t start = Start(out);
      if (start >= 0 && start + span() <= input) {
        return {start, window, counting == Counting::kNone ? 1 : window};
      }
    }
    return UnusualTapsOf(out);
  }

  // Whether each output is just the input at the same position.
  bool is_identity() const {
    return !is_irregular && window == 1 && output == input && pad_begin == 0 &&
           (stride == 1 || input == 1);
  }

  Counting counting = Counting::kNone;

  // The windows follow AdaptivePooling's exact rule, and differ in length or in
  // spacing. `window` is then an upper bound, and `stride` is rounded down.
  bool is_irregular = false;

 private:
  Taps UnusualTapsOf(int64_t out) const;
};

struct Problem {
  enum class Reduction : uint8_t {
    kMax,
    kSum,
    kSumOfPowers,          // Of x^p; the result is its p-th root.
    kSumOfAbsolutePowers,  // The same of |x|^p.
  };

  int64_t planes() const { return batch * channels; }
  int64_t input_plane_size() const {
    return axes[0].input * axes[1].input * axes[2].input;
  }
  // No window holds more of the input's elements.
  int64_t most_taps() const;

  // Whether each plane's one output is the mean of all its elements.
  bool IsGlobalAverage() const;

  AxisRoles roles;
  int64_t batch = 1;
  int64_t channels = 1;
  std::array<Axis, kSpatialAxes> axes = {};

  Reduction reduction = Reduction::kMax;
  double divisor = 1;  // Of a sum, besides the axes' shares.
  double p = 1;
  int64_t zero_point = 0;
  PoolIndices indices = PoolIndices::kNone;
};

// The Pooling that `op` is, but for its window and strides.
Pooling WithoutWindows(const AdaptivePooling& op);

// The windows of `op` over these spatial sizes, which may be open.
absl::StatusOr<WindowAxes> WindowsOf(const Pooling& op, DimsView sizes);

// The shapes must be those of a validated node. These allocate nothing.
Problem ProblemOf(const Pooling& op, DimsView input);
Problem ProblemOf(const AdaptivePooling& op, DimsView input, DimsView output);
// For either of the two.
Problem ProblemOf(const Op& op, DimsView input, DimsView output);

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_PROBLEM_H_
