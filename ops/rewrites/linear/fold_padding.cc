#include <algorithm>

#include "ops/convolution/convolution.h"
#include "ops/convolution/geometry.h"
#include "ops/movement/int_list.h"
#include "ops/quantization/integer_convolution.h"
#include "ops/resampling/pad.h"
#include "ops/rewrites/linear/rewrites.h"

namespace tarn {
namespace {

// `zero` is the element that the convolution itself pads with.
bool PadsWith(const Node& node, double zero) {
  const auto* op = node.op.As<Pad>();
  const Vars& inputs = node.inputs;
  return op != nullptr && op->mode == Pad::Mode::kConstant &&
         std::all_of(inputs.begin() + 1, inputs.end(),
                     [](const Var* input) { return input->is_constant(); }) &&
         (inputs.size() < 3 ? 0 : inputs[2]->desc.value->DoubleAt(0)) == zero;
}

Vars FoldPadding(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Convolution>();
  const auto* integer = node.op.As<IntegerConvolution>();
  double zero = 0;
  if (integer != nullptr && node.inputs[kLeftZero]->is_constant()) {
    op = &integer->window;
    zero = node.inputs[kLeftZero]->desc.value->DoubleAt(0);
  }
  const Node* pad = op == nullptr ? nullptr : node.inputs[0]->producer;
  if (pad == nullptr || !PadsWith(*pad, zero) || !node.inputs[0]->desc.shape ||
      !node.inputs[1]->desc.is_static() || !pad->inputs[0]->desc.shape ||
      (op->padding != Padding::kExplicit &&
       !node.inputs[0]->desc.is_static())) {
    return {};
  }

  const Dims& padded = *node.inputs[0]->desc.shape;
  const int64_t spatial_rank = std::ssize(padded) - 2;
  Convolution folded = *op;
  folded.padding = Padding::kExplicit;
  folded.pads.assign(2 * spatial_rank, 0);
  const WindowAxes own =
      *ResolveWindow(*op, padded, *node.inputs[1]->desc.shape);
  for (int64_t i = 0; i < spatial_rank; ++i) {
    folded.pads[i] = own[i].pad_begin;
    folded.pads[spatial_rank + i] = own[i].pad_end;
  }

  const Dims pads = *pad->inputs[1]->desc.value->ToInts();
  const Dims axes = pad->inputs.size() > 3
                        ? *pad->inputs[3]->desc.value->ToInts()
                        : FirstAxes(std::ssize(padded));
  for (size_t i = 0; i < pads.size(); ++i) {
    const int axis = FromFront(axes[i % axes.size()], std::ssize(padded)) - 2;
    if (pads[i] == 0) continue;
    if (pads[i] < 0 || axis < 0) return {};
    folded.pads[(i < axes.size() ? 0 : spatial_rank) + axis] += pads[i];
  }
  Vars inputs = node.inputs;
  inputs[0] = pad->inputs[0];
  if (ElementCount(*inputs[0]->desc.shape) == 0) return {};
  if (integer == nullptr) return {builder.Apply(folded, inputs)};
  return {builder.Apply(IntegerConvolution{folded, integer->epilogue}, inputs)};
}

}  // namespace

constexpr Rewrite kFoldPadding = {"fold_padding", Stage::kFuse, FoldPadding,
                                  /*takes_open_sizes=*/true};

}  // namespace tarn
