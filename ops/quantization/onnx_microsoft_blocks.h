// ONNX Runtime's operators on weights that are quantized in blocks. Each is
// spelled as Unpack, Dequantize and its float operator.

#ifndef TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_BLOCKS_H_
#define TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_BLOCKS_H_

#include "engine/io/onnx/node.h"

namespace tarn {

absl::StatusOr<Vars> ImportMatMulNBits(OnnxNode& node);
absl::StatusOr<Vars> ImportGatherBlockQuantized(OnnxNode& node);

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_BLOCKS_H_
