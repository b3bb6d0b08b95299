#include "ops/recurrent/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> RecurrentOnnxMappings() { return {}; }

}  // namespace tarn
