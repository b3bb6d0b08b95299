#ifndef TARN_OPS_ELEMENTWISE_TFLITE_H_
#define TARN_OPS_ELEMENTWISE_TFLITE_H_

#include "absl/types/span.h"
#include "engine/io/tflite/node.h"

namespace tarn {

absl::Span<const TfliteMapping> ElementwiseTfliteMappings();

// `x` after an operator's fused activation, as the operator's only output.
absl::StatusOr<Vars> WithActivation(TfliteNode& node,
                                    tflite::Activation activation, Var* x);

Var* CastTo(GraphBuilder& builder, Var* x, DType to);

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_TFLITE_H_
