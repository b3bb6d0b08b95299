#ifndef TARN_OPS_POOLING_TFLITE_H_
#define TARN_OPS_POOLING_TFLITE_H_

#include "absl/types/span.h"
#include "engine/io/tflite/node.h"

namespace tarn {

absl::Span<const TfliteMapping> PoolingTfliteMappings();

}  // namespace tarn

#endif  // TARN_OPS_POOLING_TFLITE_H_
