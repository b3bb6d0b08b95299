#include "ops/indexing/onnx.h"

namespace tarn {

absl::Span<const OnnxMapping> IndexingOnnxMappings() { return {}; }

}  // namespace tarn
