#include "ops/reduction/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> ReductionOnnxMappings() { return {}; }

}  // namespace tarn
