#include "ops/pooling/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> PoolingOnnxMappings() { return {}; }

}  // namespace tarn
