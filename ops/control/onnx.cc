#include "ops/control/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> ControlOnnxMappings() { return {}; }

}  // namespace tarn
