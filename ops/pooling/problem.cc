#include "ops/pooling/problem.h"

#include "engine/base/arithmetic.h"

namespace tarn::pooling {
namespace {

using Counting = Axis::Counting;
using Reduction = Problem::Reduction;

// floor((a * b + addend) / divisor), whose product may not fit in 64 bits.
int64_t MulDiv(int64_t a, int64_t b, int64_t addend, int64_t divisor) {
  return static_cast<int64_t>((__int128_t{a} * b + addend) / divisor);
}

Axis AdaptiveAxis(AdaptivePooling::Rule rule, int64_t input, int64_t output) {
  Axis axis;
  axis.input = input;
  axis.output = output;
  if (output == 0) return axis;
  // Where the exact rule's windows are regular, the two rules agree.
  axis.is_irregular = rule == AdaptivePooling::Rule::kExact &&
                      (output > input || input % output > 1);
  axis.stride = std::max<int64_t>(1, input / output);
  axis.window = axis.is_irregular ? CeilDiv(input, output) + 1
                                  : input - (output - 1) * axis.stride;
  return axis;
}

void SetMode(const Pooling& op, Problem& problem) {
  Counting counting = Counting::kNone;
  switch (op.mode) {
    case Pooling::Mode::kMax:
      break;
    case Pooling::Mode::kAverage:
      problem.reduction = Reduction::kSum;
      counting = Counting::kInsidePadding;
      break;
    case Pooling::Mode::kAverageExcludePad:
      problem.reduction = Reduction::kSum;
      counting = Counting::kInsideInput;
      break;
    case Pooling::Mode::kLp:
      problem.reduction = Reduction::kSumOfAbsolutePowers;
      break;
    case Pooling::Mode::kSignedLp:
      problem.reduction = Reduction::kSumOfPowers;
      counting = Counting::kInsidePadding;
      for (const Axis& axis : problem.axes) {
        problem.divisor /= static_cast<double>(axis.window);
      }
      break;
  }
  if (op.divisor_override) {
    problem.divisor = static_cast<double>(*op.divisor_override);
    counting = Counting::kNone;
  }
  for (Axis& axis : problem.axes) axis.counting = counting;
}

// `axis_at(i)` gives the windows along the i-th spatial axis that `input` has.
template <class AxisAt>
Problem Assemble(const Pooling& op, const AxisRoles& roles, DimsView input,
                 AxisAt axis_at) {
  Problem problem = {.roles = roles,
                     .batch = roles.Batch(input),
                     .channels = roles.Channels(input),
                     .p = op.p,
                     .zero_point = op.zero_point,
                     .indices = op.indices};
  const int rank = roles.spatial_rank();
  for (int i = 0; i < rank; ++i) {
    problem.axes[kSpatialAxes - rank + i] = axis_at(i);
  }
  SetMode(op, problem);
  return problem;
}

}  // namespace

Taps Axis::UnusualTapsOf(int64_t out) const {
  Taps taps;
  if (is_irregular) {
    taps.first = MulDiv(out, input, 0, output);
    taps.count = MulDiv(out + 1, input, output - 1, output) - taps.first;
  } else {
    const int64_t first_tap = FirstTap(out);
    taps.count = std::max<int64_t>(0, EndTap(out) - first_tap);
    taps.first =
        std::clamp<int64_t>(Start(out) + first_tap * dilation, 0, input);
  }
  if (counting == Counting::kInsideInput) taps.divisor = taps.count;
  if (counting == Counting::kInsidePadding) {
    taps.divisor = std::clamp<int64_t>(
        CeilDiv(input + pad_end - Start(out), dilation), 0, window);
  }
  return taps;
}

int64_t Problem::most_taps() const {
  int64_t taps = 1;
  for (const Axis& axis : axes) taps *= std::min(axis.window, axis.input);
  return taps;
}

bool Problem::IsGlobalAverage() const {
  double whole_divisor = divisor;
  for (const Axis& axis : axes) {
    if (axis.output != 1 || axis.TapsOf(0).count != axis.input) return false;
    whole_divisor *= static_cast<double>(axis.TapsOf(0).divisor);
  }
  return reduction == Reduction::kSum &&
         whole_divisor == static_cast<double>(input_plane_size());
}

absl::StatusOr<WindowAxes> WindowsOf(const Pooling& op, DimsView sizes) {
  return ResolveWindow({.window = op.window,
                        .strides = op.strides.empty() ? op.window : op.strides,
                        .dilations = op.dilations,
                        .pads = op.pads,
                        .padding = op.padding,
                        .ceil_mode = op.ceil_mode},
                       sizes);
}

Problem ProblemOf(const Pooling& op, DimsView input) {
  const AxisRoles roles = *AxisRoles::Of(input, op.spatial_rank, op.format);
  const WindowAxes windows = *WindowsOf(op, roles.SpatialPart(input));
  return Assemble(op, roles, input, [&](int i) { return Axis{windows[i]}; });
}

Problem ProblemOf(const AdaptivePooling& op, DimsView input, DimsView output) {
  const AxisRoles roles = *AxisRoles::Of(input, op.spatial_rank, op.format);
  return Assemble(WithoutWindows(op), roles, input, [&](int i) {
    return AdaptiveAxis(op.rule, roles.SpatialPart(input)[i],
                        roles.SpatialPart(output)[i]);
  });
}

Problem ProblemOf(const Op& op, DimsView input, DimsView output) {
  if (const auto* pool = op.As<Pooling>()) return ProblemOf(*pool, input);
  return ProblemOf(*op.As<AdaptivePooling>(), input, output);
}

Pooling WithoutWindows(const AdaptivePooling& op) {
  constexpr Pooling::Mode kModes[] = {Pooling::Mode::kMax,
                                      Pooling::Mode::kAverageExcludePad,
                                      Pooling::Mode::kLp};
  return {.mode = kModes[static_cast<int>(op.mode)],
          .zero_point = op.zero_point,
          .p = op.p,
          .spatial_rank = op.spatial_rank,
          .format = op.format,
          .indices = op.indices};
}

}  // namespace tarn::pooling
