// The filters behind linear and cubic interpolation.

#ifndef TARN_OPS_RESAMPLING_FILTER_H_
#define TARN_OPS_RESAMPLING_FILTER_H_

#include <cmath>

#include "ops/resampling/interpolation.h"

namespace tarn {

struct Filter {
  // Samples this far away, or farther, have no weight.
  int radius() const { return interpolation == Interpolation::kCubic ? 2 : 1; }

  double Weight(double distance) const {
    const double d = std::abs(distance);
    if (d >= radius()) return 0;
    if (interpolation != Interpolation::kCubic) return 1 - d;
    // Keys, "Cubic convolution interpolation for digital image processing".
    return d <= 1 ? (d - 1) * ((cubic_a + 2) * d * d - d - 1)
                  : cubic_a * (d - 1) * (d - 2) * (d - 2);
  }

  Interpolation interpolation;
  double cubic_a = -0.75;
};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_FILTER_H_
