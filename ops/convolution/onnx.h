#ifndef TARN_OPS_CONVOLUTION_ONNX_H_
#define TARN_OPS_CONVOLUTION_ONNX_H_

#include "absl/types/span.h"
#include "engine/io/onnx/node.h"
#include "ops/convolution/convolution.h"

namespace tarn {

// The attributes that Conv shares with its transpose and its quantized forms.
absl::StatusOr<Convolution> ReadConvolution(OnnxNode& node, const Var* weights);

absl::Span<const OnnxMapping> ConvolutionOnnxMappings();
absl::Span<const OnnxMapping> MicrosoftConvolutionMappings();

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_ONNX_H_
