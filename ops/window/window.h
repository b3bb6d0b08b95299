// The geometry of a sliding window along one axis. Convolution and pooling both
// get it from here, in inference and in kernels.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_WINDOW_WINDOW_H_
#define TARN_OPS_WINDOW_WINDOW_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/base/arithmetic.h"
#include "engine/tensor/shape.h"

namespace tarn {

enum class Padding : uint8_t {
  kExplicit,
  kValid,      // None, and ceil mode is ignored.
  kSameUpper,  // ceil(input / stride) outputs; an odd pad goes at the end.
  kSameLower,  // The same, with the odd pad at the start.
  kSameTorch,  // PyTorch's rule, which pads by the window's span.
};
inline constexpr const char* kPaddingNames[] = {
    "explicit", "valid", "same_upper", "same_lower", "same_torch"};
// The same values as ONNX's auto_pad spells them.
inline constexpr const char* kOnnxPaddingNames[] = {
    "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", "SAME_TORCH"};

// An operator's parameters. Each list holds one value for all axes, or one per
// axis; `pads` may also hold all starts and then all ends. Empty lists mean
// strides and dilations of 1, and no pads.
struct WindowSpec {
  DimsView window;
  DimsView strides = {};
  DimsView dilations = {};
  DimsView pads = {};
  Padding padding = Padding::kExplicit;
  bool ceil_mode = false;
};

// Refuses a list that breaks those rules, or holds a value under `least`.
absl::Status CheckAxisList(absl::string_view name, DimsView values,
                           int64_t least, size_t axes,
                           bool may_hold_both_ends = false);

// An entry of such a list, which repeats if it is too short for `index`. The
// pads at the ends follow those at the starts.
int64_t ValueForAxis(DimsView values, size_t index, int64_t fallback);

// The error for stated pads that differ from those that `padding` gives.
absl::Status ContradictoryPads(DimsView pads, Padding padding);

struct WindowAxis {
  int64_t span() const { return dilation * (window - 1) + 1; }

  // How many positions, padding included, this many adjacent windows cover.
  int64_t Extent(int64_t outputs) const {
    return (outputs - 1) * stride + span();
  }

  // Whether each output reads just the input at its own position.
  bool is_pointwise() const {
    return window == 1 && stride == 1 && pad_begin == 0 && pad_end == 0;
  }

  // The input position of an output's first tap. It may lie in the padding.
  int64_t Start(int64_t out) const { return out * stride - pad_begin; }

  // The taps of an output that fall inside the input: [FirstTap, EndTap), which
  // is empty if EndTap <= FirstTap.
  int64_t FirstTap(int64_t out) const {
    return std::max<int64_t>(0, CeilDiv(-Start(out), dilation));
  }
  int64_t EndTap(int64_t out) const {
    return std::min(window, CeilDiv(input - Start(out), dilation));
  }

  // The default is an axis that changes nothing, to fill up a lower rank.
  int64_t input = 1;
  int64_t output = 1;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;  // Without ceil mode's overhang.
};

using WindowAxes = absl::InlinedVector<WindowAxis, 3>;

// Checks the parameters, and resolves them for the spatial sizes `input`. An
// open input or window gives an open output. A window that does not fit gives
// an output of 0: see CheckWindowFits.
absl::StatusOr<WindowAxes> ResolveWindow(const WindowSpec& spec,
                                         DimsView input);

// Refuses outputs of 0, in a message with the whole shapes of the tensors.
absl::Status CheckWindowFits(const WindowAxes& axes, DimsView input_shape,
                             DimsView output_shape);

}  // namespace tarn

#endif  // TARN_OPS_WINDOW_WINDOW_H_
