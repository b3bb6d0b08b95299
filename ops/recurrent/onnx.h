#ifndef TARN_OPS_RECURRENT_ONNX_H_
#define TARN_OPS_RECURRENT_ONNX_H_

#include "absl/types/span.h"
#include "engine/io/onnx/node.h"

namespace tarn {

absl::Span<const OnnxMapping> RecurrentOnnxMappings();
absl::Span<const OnnxMapping> MicrosoftRecurrentMappings();

}  // namespace tarn

#endif  // TARN_OPS_RECURRENT_ONNX_H_
