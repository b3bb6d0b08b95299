// The sizes of a validated convolution, always with three spatial axes: those
// that a 1-D or 2-D convolution lacks come first, and change nothing.

#ifndef TARN_OPS_CONVOLUTION_GEOMETRY_H_
#define TARN_OPS_CONVOLUTION_GEOMETRY_H_

#include <array>
#include <cstdint>
#include <optional>

#include "ops/convolution/convolution.h"
#include "ops/window/window.h"

namespace tarn {

// The weights' shape as [M, C / groups, window...], however `op` has them.
Dims FilterShape(const Convolution& op, DimsView weights);

// The window of `op` on an input and weights of equal rank.
absl::StatusOr<WindowAxes> ResolveWindow(const Convolution& op, DimsView input,
                                         DimsView weights);

// The output's shape, for operands that CheckConvolutionRanks has passed.
absl::StatusOr<Dims> ConvolvedShape(const Convolution& op,
                                    const std::optional<Dims>& input_shape,
                                    DimsView weights);

struct ConvolutionGeometry {
  ConvolutionGeometry(const Convolution& op, DimsView input, DimsView weights);

  // The same convolution on an image with these windows, unless they are null.
  ConvolutionGeometry With(const std::array<WindowAxis, 3>* windows) const;

  int64_t taps() const { return z.window * y.window * x.window; }
  int64_t input_pixels() const { return z.input * y.input * x.input; }
  int64_t output_pixels() const { return z.output * y.output * x.output; }
  int64_t input_channels() const { return groups * group_inputs; }
  int64_t output_channels() const { return groups * group_outputs; }

  // Within one filter.
  int64_t channel_stride() const { return channels_last_weights ? 1 : taps(); }
  int64_t tap_stride() const {
    return channels_last_weights ? group_inputs : 1;
  }
  // For the names of packed forms, which depend on it.
  absl::string_view filter_order() const {
    return channels_last_weights ? " channels last" : "";
  }

  // A tap's place in the window, along z, y and x.
  std::array<int64_t, 3> SplitTap(int64_t tap) const {
    return {tap / x.window / y.window, tap / x.window % y.window,
            tap % x.window};
  }

  // For the plain hooks: calls `visit(input, weight)` for each term of one
  // output, with offsets from its group's first channel and into its filter.
  template <class Visitor>
  void ForEachTerm(int64_t pixel, Visitor visit) const {
    // Empty weights may claim a window of any size.
    if (group_inputs == 0) return;
    const int64_t at_x = pixel % x.output;
    const int64_t at_y = pixel / x.output % y.output;
    const int64_t at_z = pixel / x.output / y.output;
    for (int64_t i = z.FirstTap(at_z); i < z.EndTap(at_z); ++i) {
      for (int64_t j = y.FirstTap(at_y); j < y.EndTap(at_y); ++j) {
        const int64_t row = (z.Start(at_z) + i * z.dilation) * y.input +
                            y.Start(at_y) + j * y.dilation;
        for (int64_t k = x.FirstTap(at_x); k < x.EndTap(at_x); ++k) {
          const int64_t input = row * x.input + x.Start(at_x) + k * x.dilation;
          const int64_t tap = (i * y.window + j) * x.window + k;
          for (int64_t c = 0; c < group_inputs; ++c) {
            visit(c * input_pixels() + input,
                  c * channel_stride() + tap * tap_stride());
          }
        }
      }
    }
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
  bool channels_last_weights;
  WindowAxis z;
  WindowAxis y;
  WindowAxis x;
};

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_GEOMETRY_H_
