#include "ops/einsum/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> EinsumOnnxMappings() { return {}; }

}  // namespace tarn
