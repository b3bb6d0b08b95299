#include <cmath>

#include "ops/elementwise/elemwise.h"
#include "ops/rewrites/linear/product.h"
#include "ops/rewrites/linear/rewrites.h"

namespace tarn {
namespace {

using Mode = Elemwise::Mode;

// An infinite factor does not distribute over a sum.
bool IsFinite(const Tensor& tensor) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!std::isfinite(tensor.DoubleAt(i))) return false;
  }
  return true;
}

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
    if (product->residual != nullptr || !IsFinite(*operand->desc.value))
      return {};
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
