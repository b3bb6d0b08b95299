// A Convolution, a MatMul or a BlockMatMul, as the rewrites that fill its
// epilogue see it.
//
// An epilogue holds one factor, which goes into the weights, and then one bias,
// which joins the sum. A further step would have to be merged with those, so it
// is taken only if that is exact (a power of two), or if it is a batch norm,
// which has no written order to keep. A single number is never taken for a
// bias: it may be an epsilon, which a sum that cancels would lose.

#ifndef TARN_OPS_REWRITES_LINEAR_PRODUCT_H_
#define TARN_OPS_REWRITES_LINEAR_PRODUCT_H_

#include <array>
#include <optional>

#include "engine/graph/builder.h"
#include "ops/elementwise/elemwise.h"
#include "ops/matmul/epilogue.h"

namespace tarn {

struct Product {
  // `node`, if it is a product of floats whose channels are known.
  static std::optional<Product> Of(const Node& node);

  // The one that makes `var`, if only the node being rewritten reads it.
  static std::optional<Product> Making(const Var* var);

  // Each of these takes on a step and returns true, or changes nothing.

  // `op` on `operands`, if it multiplies or adds constants per channel.
  // operands[side] stands for this product's result.
  bool TakeChannelAffine(const Elemwise& op, VarsView operands, int side,
                         GraphBuilder& builder);
  // `op`, an addition, of the result and `addend`, which has its shape.
  bool TakeResidual(const Elemwise& op, Var* addend);
  bool TakeActivation(const Elemwise& op);
  // `op` on `operands`, if it is a PRelu of the result with constant slopes.
  bool TakeSlopes(const Elemwise& op, VarsView operands, GraphBuilder& builder);

  // Multiplies `scale` by a constant that IsPerChannel. Leaves the bias alone.
  void ScaleWeights(Var* factor, GraphBuilder& builder);

  // The same product as the fields below now describe it.
  Var* Build(GraphBuilder& builder) const;

  bool activates() const {
    return slopes != nullptr || activation.kind != Activation::Kind::kNone;
  }

  const Node* node;
  int channel_axis;
  std::array<Var*, 2> factors;
  Var* scale = nullptr;
  Var* bias = nullptr;
  Var* residual = nullptr;
  Activation activation = {};
  Var* slopes = nullptr;
};

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_LINEAR_PRODUCT_H_
