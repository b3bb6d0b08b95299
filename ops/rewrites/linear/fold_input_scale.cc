#include <cmath>

#include "ops/elementwise/elemwise.h"
#include "ops/rewrites/linear/product.h"
#include "ops/rewrites/linear/rewrites.h"

namespace tarn {
namespace {

// A number far from 1 may be there to keep the product within range.
constexpr double kMaxMagnitude = 1 << 16;

bool IsModestNumber(const Var* var) {
  if (!var->is_constant() || var->desc.value->size() != 1) return false;
  const double magnitude = std::abs(var->desc.value->DoubleAt(0));
  return magnitude >= 1 / kMaxMagnitude && magnitude <= kMaxMagnitude;
}

Vars Apply(const Node& node, GraphBuilder& builder) {
  std::optional<Product> product = Product::Of(node);
  if (!product ||
      (product->scale != nullptr && !product->scale->is_constant())) {
    return {};
  }
  for (Var*& factor : product->factors) {
    const auto* op = ProducedBy<Elemwise>(factor);
    if (op == nullptr || !op->Is(Elemwise::Mode::kMul) ||
        !factor->has_one_use())
      continue;
    const Vars& inputs = factor->producer->inputs;
    const int side = inputs[0]->is_constant() ? 1 : 0;
    Var* number = inputs[1 - side];
    if (!IsModestNumber(number) ||
        inputs[side]->desc.shape != factor->desc.shape)
      continue;
    Var* scale = product->PerChannel(
        builder.Scalar(number->desc.dtype, number->desc.value->DoubleAt(0)),
        builder);
    if (!scale->is_constant()) return {};
    factor = inputs[side];
    product->scale = product->scale == nullptr
                         ? scale
                         : builder.Apply(*op, {product->scale, scale});
    return {product->Build(builder)};
  }
  return {};
}

}  // namespace

constexpr Rewrite kFoldInputScale = {"fold_input_scale", Stage::kFuse, Apply};

}  // namespace tarn
