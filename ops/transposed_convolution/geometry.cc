#include "ops/transposed_convolution/geometry.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/window/window.h"

namespace tarn {
namespace {

// Far beyond any use, and small enough that sums of products cannot overflow.
constexpr int64_t kMaxParameter = int64_t{1} << 30;

absl::Status CheckList(absl::string_view name, DimsView values, int64_t least,
                       size_t axes, bool may_hold_both_ends = false) {
  for (const int64_t value : values) {
    if (value > kMaxParameter) {
      return Invalid(name, " must be at most ", kMaxParameter, ", not ", value);
    }
  }
  return CheckAxisList(name, values, least, axes, may_hold_both_ends);
}

absl::Status CheckLists(const TransposedConvolution& op, size_t axes) {
  if (op.padding == Padding::kSameTorch) {
    return Unsupported("a transposed convolution has no padding same_torch");
  }
  TARN_RETURN_IF_ERROR(CheckList("strides", op.strides, 1, axes));
  TARN_RETURN_IF_ERROR(CheckList("dilations", op.dilations, 1, axes));
  TARN_RETURN_IF_ERROR(
      CheckList("pads", op.pads, 0, axes, /*may_hold_both_ends=*/true));
  TARN_RETURN_IF_ERROR(CheckList("output_padding", op.output_padding, 0, axes));
  return CheckList("the output's sizes", op.output_sizes, 1, axes);
}

// Fills in the pad and the surplus, given the surplus that no pads would leave
// and the pads that the operator states.
absl::Status ResolvePads(const TransposedConvolution& op, int64_t uncut,
                         int64_t begin, int64_t end, SpreadAxis& axis) {
  if (op.output_sizes.empty() && op.padding <= Padding::kValid) {
    axis.pad_begin = op.padding == Padding::kValid ? 0 : begin;
    axis.surplus = op.padding == Padding::kValid ? uncut : uncut - begin - end;
  } else {
    const int64_t cut = std::max<int64_t>(0, uncut - axis.surplus);
    axis.pad_begin =
        op.padding == Padding::kSameUpper ? cut / 2 : cut - cut / 2;
  }
  // Some exporters write out the pads that the rule gives.
  if (op.output_sizes.empty() && begin + end > 0 &&
      (begin != axis.pad_begin || uncut - begin - end != axis.surplus)) {
    return ContradictoryPads(op.pads, op.padding);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Spread> ResolveSpread(const TransposedConvolution& op,
                                     DimsView input, DimsView weights) {
  const size_t count = weights.size() - 2;
  TARN_RETURN_IF_ERROR(CheckLists(op, count));
  Spread spread;
  for (size_t i = 0; i < count; ++i) {
    SpreadAxis& axis = spread.axes.emplace_back(
        SpreadAxis{.input = input[2 + i],
                   .output = ValueForAxis(op.output_sizes, i, kOpenDim),
                   .window = weights[2 + i],
                   .stride = ValueForAxis(op.strides, i, 1),
                   .dilation = ValueForAxis(op.dilations, i, 1)});
    const bool is_sized = !op.output_sizes.empty();
    if (IsOpen(axis.window) || (is_sized && IsOpen(axis.input))) {
      spread.is_resolved = false;
      continue;
    }
    TARN_RETURN_IF_ERROR(CheckList("the window", {axis.window}, 1, 1));
    if (!IsOpen(axis.input)) {
      TARN_RETURN_IF_ERROR(CheckList("the input's sizes", {axis.input}, 1, 1));
    }
    if (is_sized) axis.surplus = axis.output - axis.input * axis.stride;
    const int64_t uncut = (axis.window - 1) * axis.dilation + 1 - axis.stride +
                          ValueForAxis(op.output_padding, i, 0);
    TARN_RETURN_IF_ERROR(ResolvePads(op, uncut, ValueForAxis(op.pads, i, 0),
                                     ValueForAxis(op.pads, count + i, 0),
                                     axis));
    if (!IsOpen(axis.input)) {
      axis.output = axis.input * axis.stride + axis.surplus;
    }
  }
  return spread;
}

}  // namespace tarn
