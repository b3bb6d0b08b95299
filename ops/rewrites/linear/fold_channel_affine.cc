#include <optional>

#include "ops/elementwise/elemwise.h"
#include "ops/rewrites/constants.h"
#include "ops/rewrites/linear/product.h"
#include "ops/rewrites/linear/rewrites.h"

namespace tarn {
namespace {

using Mode = Elemwise::Mode;

bool IsAbsentOrConstant(const Var* var) {
  return var == nullptr || var->is_constant();
}

Vars Apply(const Node& node, GraphBuilder& builder) {
  const auto* op = node.op.As<Elemwise>();
  if (op == nullptr ||
      !(op->Is(Mode::kMul) || op->Is(Mode::kAdd) || op->Is(Mode::kSub))) {
    return {};
  }
  const int side = node.inputs[0]->is_constant() && !op->Is(Mode::kSub) ? 1 : 0;
  std::optional<Product> product = Product::Making(node.inputs[side]);
  if (!product || product->activates() || !IsAbsentOrConstant(product->scale) ||
      !IsAbsentOrConstant(product->bias)) {
    return {};
  }
  Var* operand = product->PerChannel(node.inputs[1 - side], builder);
  if (operand == nullptr || !operand->is_constant()) return {};
  const auto combined = [&](Var* earlier) {
    return earlier == nullptr ? operand
                              : builder.Apply(*op, {earlier, operand});
  };
  if (op->Is(Mode::kMul)) {
    // An infinite factor does not distribute over a sum.
    if (product->residual != nullptr || !IsFiniteConstant(operand)) return {};
    product->scale = combined(product->scale);
    if (product->bias != nullptr) product->bias = combined(product->bias);
  } else if (op->Is(Mode::kSub) && product->bias == nullptr) {
    product->bias = builder.Apply(Elemwise{Mode::kNeg}, {operand});
  } else {
    product->bias = combined(product->bias);
  }
  return {product->Build(builder)};
}

}  // namespace

constexpr Rewrite kFoldChannelAffine = {"fold_channel_affine", Stage::kSimplify,
                                        Apply};

}  // namespace tarn
