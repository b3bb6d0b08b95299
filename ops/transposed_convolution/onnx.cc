#include "ops/transposed_convolution/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> TransposedConvolutionOnnxMappings() { return {}; }

}  // namespace tarn
