// A Convolution or a MatMul, as the rewrites that fill its epilogue see it.

#ifndef TARN_OPS_REWRITES_LINEAR_PRODUCT_H_
#define TARN_OPS_REWRITES_LINEAR_PRODUCT_H_

#include <array>
#include <optional>

#include "engine/graph/builder.h"
#include "ops/matmul/epilogue.h"

namespace tarn {

struct Product {
  // `node`, if it is a product of floats whose channels are known.
  static std::optional<Product> Of(const Node& node);

  // The one that makes `var`, if only the node being rewritten reads it.
  static std::optional<Product> Making(const Var* var);

  // `operand` as a vector over the channels, if it is a constant that varies
  // along no other axis and leaves the product's shape as it is. Else null.
  Var* PerChannel(Var* operand, GraphBuilder& builder) const;

  // The same product as the fields below now describe it.
  Var* Build(GraphBuilder& builder) const;

  bool activates() const { return activation.kind != Activation::Kind::kNone; }

  const Node* node;
  int channel_axis;
  std::array<Var*, 2> factors;
  Var* scale = nullptr;
  Var* bias = nullptr;
  Var* residual = nullptr;
  Activation activation = {};
};

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_LINEAR_PRODUCT_H_
