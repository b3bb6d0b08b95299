#include <optional>

#include "ops/elementwise/elemwise.h"
#include "ops/rewrites/constants.h"
#include "ops/rewrites/linear/product.h"
#include "ops/rewrites/linear/rewrites.h"

namespace tarn {
namespace {

// Whether `factor` was some tensor times a number. If so, it becomes that
// tensor, and the number goes into the product's scale.
bool TakeNumberOutOf(Var*& factor, Product& product, GraphBuilder& builder) {
  const auto* op = ProducedBy<Elemwise>(factor);
  if (op == nullptr || !op->Is(Elemwise::Mode::kMul) ||
      !factor->has_one_use()) {
    return false;
  }
  const Vars& inputs = factor->producer->inputs;
  const int side = inputs[0]->is_constant() ? 1 : 0;
  if (!IsModestNumber(inputs[1 - side]) ||
      inputs[side]->desc.shape != factor->desc.shape) {
    return false;
  }
  factor = inputs[side];
  product.ScaleWeights(inputs[1 - side], builder);
  return true;
}

Vars FoldInputScale(const Node& node, Rewriter& builder) {
  std::optional<Product> product = Product::Of(node);
  if (!product || product->scale != nullptr) return {};
  const bool from_left =
      TakeNumberOutOf(product->factors[0], *product, builder);
  const bool from_right =
      TakeNumberOutOf(product->factors[1], *product, builder);
  return from_left || from_right ? Vars{product->Build(builder)} : Vars{};
}

}  // namespace

constexpr Rewrite kFoldInputScale = {"fold_input_scale", Stage::kFuse,
                                     FoldInputScale, /*takes_open_sizes=*/true};

}  // namespace tarn
