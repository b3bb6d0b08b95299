#ifndef TARN_OPS_TRANSPOSED_CONVOLUTION_TFLITE_H_
#define TARN_OPS_TRANSPOSED_CONVOLUTION_TFLITE_H_

#include "absl/types/span.h"
#include "engine/io/tflite/node.h"

namespace tarn {

absl::Span<const TfliteMapping> TransposedConvolutionTfliteMappings();

}  // namespace tarn

#endif  // TARN_OPS_TRANSPOSED_CONVOLUTION_TFLITE_H_
