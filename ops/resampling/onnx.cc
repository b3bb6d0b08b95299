#include "ops/resampling/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> ResamplingOnnxMappings() { return {}; }

}  // namespace tarn
