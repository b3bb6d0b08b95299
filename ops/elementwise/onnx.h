#ifndef TARN_OPS_ELEMENTWISE_ONNX_H_
#define TARN_OPS_ELEMENTWISE_ONNX_H_

#include "absl/types/span.h"
#include "engine/io/onnx/node.h"

namespace tarn {

absl::Span<const OnnxMapping> ElementwiseOnnxMappings();
absl::Span<const OnnxMapping> MicrosoftElementwiseMappings();

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_ONNX_H_
