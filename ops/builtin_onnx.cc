#include "ops/builtin_onnx.h"

#include "ops/attention/onnx.h"
#include "ops/control/onnx.h"
#include "ops/convolution/onnx.h"
#include "ops/detection/onnx.h"
#include "ops/einsum/onnx.h"
#include "ops/elementwise/onnx.h"
#include "ops/indexing/onnx.h"
#include "ops/matmul/onnx.h"
#include "ops/movement/onnx.h"
#include "ops/normalization/onnx.h"
#include "ops/pooling/onnx.h"
#include "ops/quantization/onnx.h"
#include "ops/random/onnx.h"
#include "ops/recurrent/onnx.h"
#include "ops/reduction/onnx.h"
#include "ops/resampling/onnx.h"
#include "ops/signal/onnx.h"
#include "ops/transposed_convolution/onnx.h"

namespace tarn {

std::vector<OnnxMapping> BuiltinOnnxMappings() {
  std::vector<OnnxMapping> all;
  for (const absl::Span<const OnnxMapping> family : {
           AttentionOnnxMappings(),
           ControlOnnxMappings(),
           ConvolutionOnnxMappings(),
           DetectionOnnxMappings(),
           EinsumOnnxMappings(),
           ElementwiseOnnxMappings(),
           IndexingOnnxMappings(),
           MatMulOnnxMappings(),
           MicrosoftAttentionMappings(),
           MicrosoftConvolutionMappings(),
           MicrosoftElementwiseMappings(),
           MicrosoftMatMulMappings(),
           MicrosoftNormalizationMappings(),
           MicrosoftQuantizationMappings(),
           MicrosoftRecurrentMappings(),
           MovementOnnxMappings(),
           NormalizationOnnxMappings(),
           PoolingOnnxMappings(),
           QuantizationOnnxMappings(),
           RandomOnnxMappings(),
           RecurrentOnnxMappings(),
           ReductionOnnxMappings(),
           ResamplingOnnxMappings(),
           SignalOnnxMappings(),
           TransposedConvolutionOnnxMappings(),
       }) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

}  // namespace tarn
