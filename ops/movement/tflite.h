#ifndef TARN_OPS_MOVEMENT_TFLITE_H_
#define TARN_OPS_MOVEMENT_TFLITE_H_

#include "absl/types/span.h"
#include "engine/io/tflite/node.h"

namespace tarn {

absl::Span<const TfliteMapping> MovementTfliteMappings();

// See TfliteConversions.
Var* TransposeTo(GraphBuilder& builder, Var* x, DimsView perm);

// The element of input `i` that stands for zero.
Var* StoredZero(TfliteNode& node, int i);

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_TFLITE_H_
