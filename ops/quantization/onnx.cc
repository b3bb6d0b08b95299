#include "ops/quantization/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> QuantizationOnnxMappings() { return {}; }

}  // namespace tarn
