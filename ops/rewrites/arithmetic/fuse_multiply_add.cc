// x * a + b in one pass, where a or b is a constant: what is left of a batch
// normalization that no convolution could take in. A constant factor comes
// second.

#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/arithmetic/rewrites.h"

namespace tarn {
namespace {

Vars FuseMultiplyAdd(const Node& node, GraphBuilder& builder) {
  if (!Computes(node, Mode::kAdd) || !GivesF32(node)) return {};
  for (const auto& [product, addend] : BothOrders(node)) {
    const Node* multiply = MadeOnlyForOneBy(product, Mode::kMul);
    if (multiply == nullptr) continue;
    const auto [x, factor] =
        BothOrders(*multiply)[multiply->inputs[0]->is_constant() ? 1 : 0];
    if ((factor->is_constant() || addend->is_constant()) &&
        MayRoundDifferently(node)) {
      return {builder.Apply(Elemwise{Mode::kMulAdd}, {x, factor, addend})};
    }
  }
  return {};
}

}  // namespace

constexpr Rewrite kFuseMultiplyAdd = {"fuse_multiply_add", Stage::kFuse,
                                      FuseMultiplyAdd};

}  // namespace tarn
