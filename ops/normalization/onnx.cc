#include "ops/normalization/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> NormalizationOnnxMappings() { return {}; }

}  // namespace tarn
