#include "ops/movement/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> MovementOnnxMappings() { return {}; }

}  // namespace tarn
