#ifndef TARN_OPS_QUANTIZATION_TFLITE_H_
#define TARN_OPS_QUANTIZATION_TFLITE_H_

#include "absl/types/span.h"
#include "engine/io/tflite/node.h"

namespace tarn {

absl::Span<const TfliteMapping> QuantizationTfliteMappings();

// See TfliteConversions.
Var* QuantizeAs(GraphBuilder& builder, Var* x, DType to,
                const TfliteQuantization& quantization);
Var* DequantizeAs(GraphBuilder& builder, Var* x,
                  const TfliteQuantization& quantization);

// The inputs of a convolution or a matrix product, by their positions.
struct TfliteProduct {
  // Whether it is of a dynamic-range model: floats times quantized weights.
  bool is_dynamic() const;
  // What such a product makes of its floats. Each item along the first axis is
  // rounded to 8 bits, on a scale of its own.
  Var* RoundedItems(Var* floats, bool symmetric) const;

  // The real weights, by a permutation of the file's order.
  Var* Weights(DimsView perm = {}) const;
  // The real bias, or null if there is none.
  absl::StatusOr<Var*> Bias() const;

  TfliteNode& node;
  int input = 0;
  int weights = 1;
  int bias = 2;
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_TFLITE_H_
