#include "ops/signal/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> SignalOnnxMappings() { return {}; }

}  // namespace tarn
