// A Convolution or a MatMul, as the rewrites that fill its epilogue see it.

#ifndef TARN_OPS_REWRITES_LINEAR_PRODUCT_H_
#define TARN_OPS_REWRITES_LINEAR_PRODUCT_H_

#include <optional>

#include "engine/graph/builder.h"
#include "ops/matmul/epilogue.h"

namespace tarn {

struct Product {
  // The product that makes `var`, if it is of floats, its channels are known,
  // and nothing but the node being rewritten reads it.
  static std::optional<Product> Making(const Var* var);

  // `operand` as a vector over the channels, if it is a constant that varies
  // along no other axis and leaves the product's shape as it is. Else null.
  Var* PerChannel(Var* operand, GraphBuilder& builder) const;

  // The same product with the epilogue that the fields below now describe.
  Var* Build(GraphBuilder& builder) const;

  bool activates() const { return activation.kind != Activation::Kind::kNone; }

  const Node* node;
  int channel_axis;
  Var* scale = nullptr;
  Var* bias = nullptr;
  Var* residual = nullptr;
  Activation activation = {};
};

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_LINEAR_PRODUCT_H_
