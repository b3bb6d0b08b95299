// What the quantized rewrites ask about a Quantize or a Dequantize.

#ifndef TARN_OPS_REWRITES_QUANTIZED_CONVERSIONS_H_
#define TARN_OPS_REWRITES_QUANTIZED_CONVERSIONS_H_

#include <optional>

#include "engine/graph/builder.h"
#include "ops/activation/activation.h"
#include "ops/activation/byte_range.h"
#include "ops/quantization/with_conversions.h"

namespace tarn {

// One between f32 and bytes whose parameters are known and hold for the whole
// tensor. Its scale is positive, so it keeps the order of values.
struct Conversion {
  static std::optional<Conversion> OfQuantize(const Node& node);

  // The Dequantize that makes `var`.
  static std::optional<Conversion> Dequantizing(const Var* var);

  // The same conversion of another tensor.
  Var* ApplyTo(Var* x, GraphBuilder& builder) const {
    return builder.Apply(node->op, {x, node->inputs[1], node->inputs[2]});
  }

  // What a Quantize leaves of the bytes after `activation`, if that is a clamp
  // or none.
  std::optional<ByteRange> RangeAfter(const Activation& activation) const;

  Var* input() const { return node->inputs[0]; }

  const Node* node;
  ByteCoding coding;
};

// False where too little is known.
bool HasOneElement(const Var* var);
bool IsKnownToBeZero(const Var* var);

// Its elements as a vector, or its only one as a scalar.
Var* Flattened(Var* var, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_QUANTIZED_CONVERSIONS_H_
