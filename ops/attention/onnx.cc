#include "ops/attention/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> AttentionOnnxMappings() { return {}; }

}  // namespace tarn
