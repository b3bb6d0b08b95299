// The sizes of a validated convolution, always with three spatial axes: those
// that a 1-D or 2-D convolution lacks come first, and change nothing.

#ifndef TARN_OPS_CONVOLUTION_GEOMETRY_H_
#define TARN_OPS_CONVOLUTION_GEOMETRY_H_

#include <array>
#include <cstdint>

#include "ops/convolution/convolution.h"
#include "ops/window/window.h"

namespace tarn {

// The window of `op` on an input and weights of equal rank.
absl::StatusOr<WindowAxes> ResolveWindow(const Convolution& op, DimsView input,
                                         DimsView weights);

struct ConvolutionGeometry {
  ConvolutionGeometry(const Convolution& op, DimsView input, DimsView weights);

  int64_t taps() const { return z.window * y.window * x.window; }
  int64_t input_pixels() const { return z.input * y.input * x.input; }
  int64_t output_pixels() const { return z.output * y.output * x.output; }
  int64_t input_channels() const { return groups * group_inputs; }
  int64_t output_channels() const { return groups * group_outputs; }

  // A tap's place in the window, along z, y and x.
  std::array<int64_t, 3> SplitTap(int64_t tap) const {
    return {tap / x.window / y.window, tap / x.window % y.window,
            tap % x.window};
  }

  // Each output pixel is made from the input pixel in the same place.
  bool is_pointwise() const {
    return z.is_pointwise() && y.is_pointwise() && x.is_pointwise();
  }

  // Whether a stride, a dilation or a pad is so large that an address, which is
  // its product with a distance in memory, could overflow.
  bool reaches_too_far() const;

  int64_t batch;
  int64_t groups;
  int64_t group_inputs;
  int64_t group_outputs;
  WindowAxis z;
  WindowAxis y;
  WindowAxis x;
};

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_GEOMETRY_H_
