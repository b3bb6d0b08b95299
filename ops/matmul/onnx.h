#ifndef TARN_OPS_MATMUL_ONNX_H_
#define TARN_OPS_MATMUL_ONNX_H_

#include "absl/types/span.h"
#include "engine/io/onnx/node.h"

namespace tarn {

absl::Span<const OnnxMapping> MatMulOnnxMappings();
absl::Span<const OnnxMapping> MicrosoftMatMulMappings();

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_ONNX_H_
