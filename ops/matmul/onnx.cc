#include "ops/matmul/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> MatMulOnnxMappings() { return {}; }

}  // namespace tarn
