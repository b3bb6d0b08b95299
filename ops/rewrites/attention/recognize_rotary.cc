// x * cosines + [-second half of x, first half] * sines is a rotary embedding.

#include "ops/attention/rotary.h"
#include "ops/movement/concat.h"
#include "ops/movement/int_list.h"
#include "ops/movement/slice.h"
#include "ops/movement/slice_region.h"
#include "ops/movement/split.h"
#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/attention/rewrites.h"
#include "ops/rewrites/attention/sizes.h"

namespace tarn {
namespace {

// The tensor whose last axis has `half` as its first or second half, or null.
Var* WholeOf(const Var* half, int which) {
  const Node* cut = half->producer;
  if (cut == nullptr || cut->inputs.empty() || !half->desc.shape ||
      half->desc.shape->empty())
    return nullptr;
  Var* whole = cut->inputs[0];
  const int64_t size = half->desc.shape->back();
  if (IsOpen(size) || !whole->desc.shape || whole->desc.shape->empty() ||
      whole->desc.shape->back() != 2 * size || size == 0) {
    return nullptr;
  }
  if (cut->op.As<Split>() != nullptr)
    return cut->outputs.size() == 2 && cut->outputs[which] == half ? whole
                                                                   : nullptr;
  if (cut->op.As<Slice>() == nullptr || !cut->inputs[1]->desc.is_static() ||
      ElementCount(*cut->inputs[1]->desc.shape) != 1) {
    return nullptr;
  }
  const auto region = SliceRegion::Of(cut->InputDescs());
  return region.ok() && *region && (*region)->steps.back() == 1 &&
                 (*region)->starts.back() == which * size
             ? whole
             : nullptr;
}

// The x of [-second half of x, first half], or null.
Var* UnderQuarterTurn(const Var* var) {
  const auto* concat = ProducedBy<Concat>(var);
  if (concat == nullptr || !var->has_one_use() || !var->desc.shape ||
      var->producer->inputs.size() != 2 ||
      FromFront(concat->axis, std::ssize(*var->desc.shape)) + 1 !=
          std::ssize(*var->desc.shape)) {
    return nullptr;
  }
  const Node* negation = MadeBy(var->producer->inputs[0], Mode::kNeg);
  if (negation == nullptr) return nullptr;
  Var* x = WholeOf(negation->inputs[0], 1);
  return x == WholeOf(var->producer->inputs[1], 0) ? x : nullptr;
}

Vars RecognizeRotary(const Node& node, Rewriter& builder) {
  if (!GivesF32(node) || !Computes(node, Mode::kAdd)) return {};
  for (const auto& [first, second] : BothOrders(node)) {
    const Node* kept = MadeOnlyForOneBy(first, Mode::kMul);
    const Node* turned = MadeOnlyForOneBy(second, Mode::kMul);
    if (kept == nullptr || turned == nullptr) return {};
    for (const auto& [swapped, sines] : BothOrders(*turned)) {
      Var* x = UnderQuarterTurn(swapped);
      if (x == nullptr || std::ranges::count(kept->inputs, x) != 1) continue;
      Var* cosines = kept->inputs[kept->inputs[0] == x ? 1 : 0];
      const Dims& dims = *x->desc.shape;
      if (BroadcastsTo(cosines, dims) &&
          cosines->desc.shape == sines->desc.shape &&
          !cosines->desc.shape->empty() &&
          cosines->desc.shape->back() == dims.back()) {
        return {builder.Apply(Rotary{}, {x, cosines, sines})};
      }
    }
  }
  return {};
}

}  // namespace

constexpr Rewrite kRecognizeRotary = {"recognize_rotary", Stage::kSimplify,
                                      RecognizeRotary};

}  // namespace tarn
