#include "ops/convolution/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> ConvolutionOnnxMappings() { return {}; }

}  // namespace tarn
