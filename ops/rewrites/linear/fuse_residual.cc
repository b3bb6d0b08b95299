#include "ops/elementwise/elemwise.h"
#include "ops/rewrites/linear/product.h"
#include "ops/rewrites/linear/rewrites.h"

namespace tarn {
namespace {

Vars FuseResidual(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Elemwise>();
  if (op == nullptr || op->mode != Elemwise::Mode::kAdd ||
      !node.inputs[0]->desc.shape ||
      node.inputs[0]->desc.shape != node.inputs[1]->desc.shape) {
    return {};
  }
  // The fused node runs where the sum did. Taking the later product first keeps
  // the order of the work, and so the tensors that are alive.
  const int later = node.inputs[1]->id > node.inputs[0]->id ? 1 : 0;
  for (const int side : {later, 1 - later}) {
    std::optional<Product> product = Product::Making(node.inputs[side]);
    if (product && product->TakeResidual(*op, node.inputs[1 - side])) {
      return {product->Build(builder)};
    }
  }
  return {};
}

}  // namespace

constexpr Rewrite kFuseResidual = {"fuse_residual", Stage::kFuse, FuseResidual,
                                   /*takes_open_sizes=*/true};

}  // namespace tarn
