#ifndef TARN_OPS_REWRITES_QUANTIZED_DEQUANTIZED_FACTOR_H_
#define TARN_OPS_REWRITES_QUANTIZED_DEQUANTIZED_FACTOR_H_

#include <optional>

#include "engine/graph/builder.h"

namespace tarn {

// A factor of a product, as bytes and the parameters that dequantize them. Each
// parameter is a scalar, or a vector along the channels.
struct DequantizedFactor {
  // With one scale and zero point.
  static std::optional<DequantizedFactor> OfActivations(Var* var,
                                                        GraphBuilder& builder);

  // A matrix with a scale and a zero point for each of its rows.
  static std::optional<DequantizedFactor> OfRows(const Var* var);
  // Weights of a known rank, which may have been rearranged since they were
  // dequantized, as those of a transposed convolution are.
  static std::optional<DequantizedFactor> OfWeights(Var* var, int channel_axis,
                                                    GraphBuilder& builder);

  Var* bytes;
  Var* scale;
  Var* zero_point;
};

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_QUANTIZED_DEQUANTIZED_FACTOR_H_
