#include "ops/elementwise/elemwise.h"
#include "ops/rewrites/linear/product.h"
#include "ops/rewrites/linear/rewrites.h"

namespace tarn {
namespace {

Vars FuseActivation(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Elemwise>();
  if (op == nullptr) return {};
  std::optional<Product> product = Product::Making(node.inputs[0]);
  if (!product || !(product->TakeActivation(*op) ||
                    product->TakeSlopes(*op, node.inputs, builder))) {
    return {};
  }
  return {product->Build(builder)};
}

}  // namespace

constexpr Rewrite kFuseActivation = {"fuse_activation", Stage::kFuse,
                                     FuseActivation, /*takes_open_sizes=*/true};

}  // namespace tarn
