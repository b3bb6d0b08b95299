#include "ops/convolution/geometry.h"

#include <algorithm>

namespace tarn {

absl::StatusOr<WindowAxes> ResolveWindow(const Convolution& op, DimsView input,
                                         DimsView weights) {
  return ResolveWindow({.window = weights.subspan(2),
                        .strides = op.strides,
                        .dilations = op.dilations,
                        .pads = op.pads,
                        .padding = op.padding},
                       input.subspan(2));
}

ConvolutionGeometry::ConvolutionGeometry(const Convolution& op, DimsView input,
                                         DimsView weights)
    : batch(input[0]),
      groups(op.groups),
      group_inputs(weights[1]),
      group_outputs(weights[0] / op.groups) {
  WindowAxes axes = *ResolveWindow(op, input, weights);
  axes.insert(axes.begin(), 3 - axes.size(), WindowAxis{});
  z = axes[0];
  y = axes[1];
  x = axes[2];
}

bool ConvolutionGeometry::reaches_too_far() const {
  return std::ranges::any_of(std::array{z, y, x}, [](const WindowAxis& axis) {
    constexpr int64_t kMaxReach = 1 << 24;
    return std::max({axis.stride, axis.dilation, axis.pad_begin,
                     axis.pad_end}) > kMaxReach;
  });
}

}  // namespace tarn
