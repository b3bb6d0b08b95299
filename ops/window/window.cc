#include "ops/window/window.h"

#include <optional>
#include <string>

#include "absl/strings/str_join.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

absl::Status CheckSpec(const WindowSpec& spec, size_t axes) {
  if (spec.window.empty()) return Invalid("the window has no size");
  Dims known_window(spec.window.begin(), spec.window.end());
  std::ranges::replace_if(known_window, IsOpen, 1);
  TARN_RETURN_IF_ERROR(CheckAxisList("the window", known_window, 1, axes));
  TARN_RETURN_IF_ERROR(CheckAxisList("strides", spec.strides, 1, axes));
  TARN_RETURN_IF_ERROR(CheckAxisList("dilations", spec.dilations, 1, axes));
  return CheckAxisList("pads", spec.pads, 0, axes, /*may_hold_both_ends=*/true);
}

bool IsSame(Padding padding) { return padding >= Padding::kSameUpper; }

void ResolveSame(Padding padding, WindowAxis& axis) {
  axis.output = CeilDiv(axis.input, axis.stride);
  int64_t total = axis.span() - 1;
  if (padding != Padding::kSameTorch) {
    total = std::max<int64_t>(0, axis.Extent(axis.output) - axis.input);
  } else if (total % 2 == 1 && axis.input % axis.stride > 1) {
    --total;
  }
  axis.pad_begin =
      padding == Padding::kSameLower ? total - total / 2 : total / 2;
  axis.pad_end = total - axis.pad_begin;
}

int64_t CountWindows(const WindowAxis& axis, bool ceil_mode) {
  const int64_t room = axis.input + axis.pad_begin + axis.pad_end - axis.span();
  int64_t count = 1 + (ceil_mode ? CeilDiv(room, axis.stride)
                                 : FloorDiv(room, axis.stride));
  if (ceil_mode && count > 0 && axis.Start(count - 1) >= axis.input) --count;
  return std::max<int64_t>(count, 0);
}

// Fills in the output, and the pads that `spec` leaves to a rule.
absl::Status ResolveAxis(const WindowSpec& spec, WindowAxis& axis) {
  if (IsOpen(axis.window)) {
    axis.output = kOpenDim;
    return absl::OkStatus();
  }
  // No position that a kernel computes lies further out than this.
  const Checked span = Checked(axis.window - 1) * axis.dilation + 1;
  const Checked reach = span + std::max<int64_t>(axis.input, 0) +
                        axis.pad_begin + axis.pad_end + axis.stride;
  if (!(reach * 2).value()) {
    return Invalid("window ", axis.window, " with stride ", axis.stride,
                   ", dilation ", axis.dilation, " and pads ", axis.pad_begin,
                   " and ", axis.pad_end, " is too large for 64-bit sizes");
  }
  if (IsOpen(axis.input)) {
    const bool keeps_size =
        axis.stride == 1 && (IsSame(spec.padding) ||
                             axis.pad_begin + axis.pad_end == axis.span() - 1);
    axis.output = keeps_size ? axis.input : kOpenDim;
    return absl::OkStatus();
  }
  if (spec.padding == Padding::kExplicit) {
    axis.output = CountWindows(axis, spec.ceil_mode);
    return absl::OkStatus();
  }
  const WindowAxis stated = axis;
  if (IsSame(spec.padding)) {
    ResolveSame(spec.padding, axis);
  } else {
    axis.pad_begin = axis.pad_end = 0;
    axis.output = CountWindows(axis, /*ceil_mode=*/false);
  }
  // Some exporters write out the pads that the rule gives.
  if (stated.pad_begin + stated.pad_end > 0 &&
      (stated.pad_begin != axis.pad_begin || stated.pad_end != axis.pad_end)) {
    return ContradictoryPads(spec.pads, spec.padding);
  }
  return absl::OkStatus();
}

// "3x3".
std::string Join(const WindowAxes& axes, int64_t WindowAxis::* field) {
  return absl::StrJoin(
      axes, "x", [&](std::string* out, const WindowAxis& axis) {
        absl::StrAppend(out,
                        IsOpen(axis.*field) ? "?" : absl::StrCat(axis.*field));
      });
}

// "1" if all are the same, else all starts and then all ends.
std::string DescribePads(const WindowAxes& axes) {
  Dims pads;
  for (const WindowAxis& axis : axes) pads.push_back(axis.pad_begin);
  for (const WindowAxis& axis : axes) pads.push_back(axis.pad_end);
  const auto [least, most] = std::ranges::minmax(pads);
  return least == most ? absl::StrCat(least) : ToString(pads);
}

}  // namespace

absl::Status CheckAxisList(absl::string_view name, DimsView values,
                           int64_t least, size_t axes,
                           bool may_hold_both_ends) {
  const size_t count = values.size();
  if (count > 1 && count != axes &&
      !(may_hold_both_ends && count == 2 * axes)) {
    return Invalid(name, " must hold one value, or one ",
                   may_hold_both_ends ? "or two " : "", "for each of ", axes,
                   " spatial axes, not ", ToString(values));
  }
  if (std::ranges::any_of(values, [&](int64_t v) { return v < least; })) {
    return Invalid(name, " must be at least ", least, ", not [",
                   absl::StrJoin(values, ","), "]");
  }
  return absl::OkStatus();
}

int64_t ValueForAxis(DimsView values, size_t index, int64_t fallback) {
  return values.empty() ? fallback : values[index % values.size()];
}

absl::Status ContradictoryPads(DimsView pads, Padding padding) {
  return Invalid("pads ", ToString(pads), " contradict padding ",
                 kOnnxPaddingNames[static_cast<int>(padding)],
                 "; give one or the other");
}

absl::StatusOr<WindowAxes> ResolveWindow(const WindowSpec& spec,
                                         DimsView input) {
  TARN_RETURN_IF_ERROR(CheckSpec(spec, input.size()));
  WindowAxes axes;
  for (size_t i = 0; i < input.size(); ++i) {
    WindowAxis axis = {.input = input[i],
                       .window = ValueForAxis(spec.window, i, 1),
                       .stride = ValueForAxis(spec.strides, i, 1),
                       .dilation = ValueForAxis(spec.dilations, i, 1),
                       .pad_begin = ValueForAxis(spec.pads, i, 0),
                       .pad_end = ValueForAxis(spec.pads, input.size() + i, 0)};
    TARN_RETURN_IF_ERROR(ResolveAxis(spec, axis));
    // No check bounds the gap after a single tap, and kernels multiply it.
    if (axis.window == 1) axis.dilation = 1;
    axes.push_back(axis);
  }
  return axes;
}

absl::Status CheckWindowFits(const WindowAxes& axes, DimsView input_shape,
                             DimsView output_shape) {
  if (std::ranges::count(axes, 0, &WindowAxis::output) == 0) {
    return absl::OkStatus();
  }
  const bool dilated = std::ranges::any_of(
      axes, [](const WindowAxis& axis) { return axis.dilation > 1; });
  return Invalid(
      "window ", Join(axes, &WindowAxis::window),
      dilated ? " dilated by " + Join(axes, &WindowAxis::dilation) : "",
      " does not fit input ", ToString(input_shape), " with pads ",
      DescribePads(axes), "; the output would be ", ToString(output_shape),
      ". Is the input smaller than the model was made for?");
}

}  // namespace tarn
