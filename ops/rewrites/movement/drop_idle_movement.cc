// Removes a step that leaves every element where it was: a Reshape, Expand or
// Tile to the same shape, a whole Slice, a Pad of nothing, a Concat of one.

#include <algorithm>

#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "ops/movement/int_list.h"
#include "ops/movement/reshape.h"
#include "ops/movement/slice.h"
#include "ops/movement/slice_region.h"
#include "ops/movement/split.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/tile.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/resampling/pad.h"
#include "ops/rewrites/movement/rewrites.h"

namespace tarn {
namespace {

template <class... Operators>
bool IsOneOf(const Op& op) {
  return (op.As<Operators>() || ...);
}

bool AllAre(DimsView values, int64_t wanted) {
  return std::all_of(values.begin(), values.end(),
                     [=](int64_t v) { return v == wanted; });
}

// Given that the shape stays the same, whether the elements do.
bool KeepsElements(const Node& node) {
  if (node.op.As<Slice>()) {
    const auto region = SliceRegion::Of(node.InputDescs());
    return region.ok() && *region && AllAre((*region)->steps, 1);
  }
  if (node.op.As<Pad>() && node.inputs[1]->desc.value) {
    const auto pads = node.inputs[1]->desc.value->ToInts();
    return pads.ok() && AllAre(*pads, 0);
  }
  return IsOneOf<Concat, Expand, Reshape, Split, Squeeze, Tile, Unsqueeze>(
      node.op);
}

Vars DropIdleMovement(const Node& node, Rewriter& /*builder*/) {
  if (node.inputs.empty() || node.outputs.size() != 1) return {};
  Var* x = node.inputs[0];
  if (const auto* transpose = node.op.As<Transpose>()) {
    const Dims& perm = transpose->perm;
    return x->desc.shape && !perm.empty() && perm == FirstAxes(std::ssize(perm))
               ? Vars{x}
               : Vars{};
  }
  if (node.op.As<Concat>() != nullptr && node.inputs.size() == 1 &&
      x->desc.shape)
    return {x};
  const bool is_idle = node.validated &&
                       x->desc.shape == node.outputs[0]->desc.shape &&
                       KeepsElements(node);
  return is_idle ? Vars{x} : Vars{};
}

}  // namespace

constexpr Rewrite kDropIdleMovement = {"drop_idle_movement", Stage::kSimplify,
                                       DropIdleMovement};

}  // namespace tarn
