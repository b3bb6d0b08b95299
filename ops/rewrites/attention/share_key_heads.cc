// An Attention reads its keys and values from before the steps that repeat
// their heads, or that transpose them twice by way of another shape.

#include <algorithm>
#include <optional>

#include "absl/functional/function_ref.h"
#include "ops/attention/attention.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/tile.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/rewrites/attention/rewrites.h"
#include "ops/rewrites/attention/sizes.h"

namespace tarn {
namespace {

// The input of a Transpose by `perm`, or null.
Var* UnderTranspose(const Var* var, const Dims& perm) {
  const auto* op = ProducedBy<Transpose>(var);
  return op != nullptr && op->perm == perm ? var->producer->inputs[0] : nullptr;
}

// An earlier tensor with the same elements in the same order, or null.
Var* InSameOrder(const Var* var) {
  if (ProducedBy<Reshape>(var) != nullptr ||
      ProducedBy<Unsqueeze>(var) != nullptr)
    return var->producer->inputs[0];
  const Var* outer = UnderTranspose(var, {0, 1, 3, 2});
  if (outer == nullptr || ProducedBy<Reshape>(outer) == nullptr) return nullptr;
  const Var* inner = outer->producer->inputs[0];
  if (!inner->desc.shape || !outer->desc.shape ||
      inner->desc.shape->size() != 3 ||
      !std::ranges::equal(DimsView(*inner->desc.shape).last(2),
                          DimsView(*outer->desc.shape).last(2), SurelyEqual)) {
    return nullptr;
  }
  return UnderTranspose(inner, {0, 2, 1});
}

// The nearest such tensor before `var` that passes `test`, or null.
Var* FindInSameOrder(const Var* var,
                     absl::FunctionRef<bool(const Var*, const Dims&)> test) {
  constexpr int kMostSteps = 6;
  Var* earlier = InSameOrder(var);
  for (int steps = 0; earlier != nullptr && steps < kMostSteps; ++steps) {
    if (earlier->desc.shape && test(earlier, *earlier->desc.shape))
      return earlier;
    earlier = InSameOrder(earlier);
  }
  return nullptr;
}

// The number of keys follows from the other sizes, and that of the elements.
Var* FindWithHeads(const Var* var, const Dims& like, int64_t heads) {
  return FindInSameOrder(var, [&](const Var*, const Dims& dims) {
    return dims.size() == 4 && SurelyEqual(dims[0], like[0]) &&
           SurelyEqual(dims[1], heads) && SurelyEqual(dims[3], like[3]) &&
           MayEqual(dims[2], like[2]);
  });
}

// `heads`, but with each once where it has them several times in a row, or
// null.
Var* Unrepeated(const Var* heads) {
  const Dims& like = *heads->desc.shape;
  const Var* repeated =
      FindInSameOrder(heads, [&](const Var* var, const Dims& dims) {
        return (ProducedBy<Expand>(var) != nullptr ||
                ProducedBy<Tile>(var) != nullptr) &&
               dims.size() == 5 && IsStatic({dims[1], dims[2]}) &&
               dims[1] > 0 && dims[1] * dims[2] == like[1] &&
               SurelyEqual(dims[0], like[0]) && SurelyEqual(dims[4], like[3]);
      });
  if (repeated == nullptr) return nullptr;
  const Dims& dims = *repeated->desc.shape;
  const Var* once = repeated->producer->inputs[0];
  const Dims source = once->desc.shape.value_or(Dims());
  // An Expand keeps a length above 1, and copies of one key attend like it.
  const bool keeps_length =
      source.size() == 5 &&
      (SurelyEqual(source[3], dims[3]) ||
       (IsOpen(source[3]) && ProducedBy<Expand>(repeated) != nullptr));
  if (!keeps_length || source[1] != dims[1] || source[2] != 1) return nullptr;
  return FindWithHeads(once, like, dims[1]);
}

// Asking for the number of keys would keep their copies alive.
Vars LengthOfUnrepeated(const Node& node, GraphBuilder& builder) {
  const std::optional<Dims>& shape = node.inputs[0]->desc.shape;
  Var* once =
      shape && shape->size() == 4 ? Unrepeated(node.inputs[0]) : nullptr;
  const auto is_attended = [&](const Use& use) {
    return use.node->op.As<Attention>() != nullptr;
  };
  if (once == nullptr || std::ranges::none_of(once->uses, is_attended))
    return {};
  return {builder.Apply(node.op, {once})};
}

Vars ShareKeyHeads(const Node& node, Rewriter& builder) {
  if (node.op == Op(Shape{2, 3})) return LengthOfUnrepeated(node, builder);
  if (node.op.As<Attention>() == nullptr || !node.inputs[1]->desc.shape ||
      !node.inputs[2]->desc.shape)
    return {};
  Vars inputs = node.inputs;
  Var* keys = Unrepeated(inputs[1]);
  Var* values = Unrepeated(inputs[2]);
  if (keys != nullptr && values != nullptr &&
      (*keys->desc.shape)[1] == (*values->desc.shape)[1]) {
    inputs[1] = keys;
    inputs[2] = values;
  } else {
    const Dims& dims = *inputs[1]->desc.shape;
    inputs[1] = FindWithHeads(inputs[1], dims, dims[1]);
    if (inputs[1] == nullptr) return {};
  }
  return builder.ApplyAll(node.op, inputs).value_or(Vars{});
}

}  // namespace

constexpr Rewrite kShareKeyHeads = {"share_key_heads", Stage::kSimplify,
                                    ShareKeyHeads};

}  // namespace tarn
