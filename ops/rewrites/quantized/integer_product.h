// An IntegerConvolution or an IntegerMatMul, as the rewrites that make one or
// fill its epilogue see it.

#ifndef TARN_OPS_REWRITES_QUANTIZED_INTEGER_PRODUCT_H_
#define TARN_OPS_REWRITES_QUANTIZED_INTEGER_PRODUCT_H_

#include <array>
#include <optional>

#include "engine/graph/builder.h"
#include "ops/quantization/integer_epilogue.h"

namespace tarn {

struct IntegerProduct {
  // The one that makes `var`, with a known number of channels, if only the node
  // being rewritten reads it.
  static std::optional<IntegerProduct> Making(const Var* var);

  // Whether `operand` broadcasts to the result, and varies along no other axis
  // than its channels.
  bool IsPerChannel(const Var* operand) const;

  // The product that the fields now describe. They overrule the flags in
  // `epilogue`, and `op`'s own epilogue.
  Var* Build(GraphBuilder& builder) const;

  Op op;
  Origin origin;
  std::array<Var*, IntegerEpilogue::kBiasIndex> operands;
  IntegerEpilogue epilogue = {};
  Var* bias = nullptr;
  Var* scale = nullptr;
  Var* shift = nullptr;
  Var* residual = nullptr;
  Var* table = nullptr;

  // Making sets these.
  Dims shape = {};
  int channel_axis = 1;
};

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_QUANTIZED_INTEGER_PRODUCT_H_
