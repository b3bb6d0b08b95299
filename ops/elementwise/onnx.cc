#include "ops/elementwise/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> ElementwiseOnnxMappings() { return {}; }

}  // namespace tarn
