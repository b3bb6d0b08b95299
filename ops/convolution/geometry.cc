#include "ops/convolution/geometry.h"

#include <algorithm>
#include <tuple>

#include "engine/base/status.h"

namespace tarn {
namespace {

absl::Status CheckChannels(const Convolution& op, DimsView input,
                           DimsView weights) {
  const int64_t groups = op.groups;
  const int64_t in_group = FilterShape(op, weights)[1];
  if (!IsOpen(weights[0]) && weights[0] % groups != 0) {
    return Invalid("the ", weights[0], " filters of weights ",
                   ToString(weights), " do not divide into ", groups,
                   " groups");
  }
  if (!IsOpen(input[1]) && !IsOpen(in_group) &&
      (Checked(in_group) * groups).value() != input[1]) {
    return Invalid(
        "input ", ToString(input), " has ", input[1], " channels, but weights ",
        ToString(weights), " take ", in_group,
        groups > 1 ? absl::StrCat(" in each of ", groups, " groups") : "");
  }
  return absl::OkStatus();
}

}  // namespace

Dims FilterShape(const Convolution& op, DimsView weights) {
  Dims shape(weights.begin(), weights.end());
  if (op.channels_last_weights)
    std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  return shape;
}

absl::StatusOr<WindowAxes> ResolveWindow(const Convolution& op, DimsView input,
                                         DimsView weights) {
  const Dims filters = FilterShape(op, weights);
  return ResolveWindow({.window = DimsView(filters).subspan(2),
                        .strides = op.strides,
                        .dilations = op.dilations,
                        .pads = op.pads,
                        .padding = op.padding},
                       input.subspan(2));
}

absl::StatusOr<Dims> ConvolvedShape(const Convolution& op,
                                    const std::optional<Dims>& input_shape,
                                    DimsView weights) {
  const Dims input = input_shape.value_or(Dims(weights.size(), kOpenDim));
  TARN_RETURN_IF_ERROR(CheckChannels(op, input, weights));
  TARN_ASSIGN_OR_RETURN(const WindowAxes axes,
                        ResolveWindow(op, input, weights));
  Dims dims = {input[0], weights[0]};
  for (const WindowAxis& axis : axes) dims.push_back(axis.output);
  TARN_RETURN_IF_ERROR(CheckWindowFits(axes, input, dims));
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  return dims;
}

ConvolutionGeometry::ConvolutionGeometry(const Convolution& op, DimsView input,
                                         DimsView weights)
    : batch(input[0]),
      groups(op.groups),
      group_inputs(FilterShape(op, weights)[1]),
      group_outputs(weights[0] / op.groups),
      channels_last_weights(op.channels_last_weights) {
  WindowAxes axes = *ResolveWindow(op, input, weights);
  axes.insert(axes.begin(), 3 - axes.size(), WindowAxis{});
  z = axes[0];
  y = axes[1];
  x = axes[2];
}

ConvolutionGeometry ConvolutionGeometry::With(
    const std::array<WindowAxis, 3>* windows) const {
  ConvolutionGeometry resized = *this;
  if (windows != nullptr)
    std::tie(resized.z, resized.y, resized.x) = std::tuple_cat(*windows);
  return resized;
}

bool ConvolutionGeometry::reaches_too_far() const {
  return std::ranges::any_of(std::array{z, y, x}, [](const WindowAxis& axis) {
    constexpr int64_t kMaxReach = 1 << 24;
    return std::max({axis.stride, axis.dilation, axis.pad_begin,
                     axis.pad_end}) > kMaxReach;
  });
}

}  // namespace tarn
