#include "ops/builtin_tflite.h"

#include "ops/convolution/tflite.h"
#include "ops/detection/tflite.h"
#include "ops/elementwise/tflite.h"
#include "ops/indexing/tflite.h"
#include "ops/matmul/tflite.h"
#include "ops/movement/tflite.h"
#include "ops/normalization/tflite.h"
#include "ops/pooling/tflite.h"
#include "ops/quantization/tflite.h"
#include "ops/recurrent/tflite.h"
#include "ops/reduction/tflite.h"
#include "ops/resampling/tflite.h"
#include "ops/signal/tflite.h"
#include "ops/transposed_convolution/tflite.h"

namespace tarn {

TfliteOperators BuiltinTfliteOperators() {
  TfliteOperators all = {.conversions = {.transpose = TransposeTo,
                                         .cast = CastTo,
                                         .quantize = QuantizeAs,
                                         .dequantize = DequantizeAs}};
  for (const absl::Span<const TfliteMapping> family : {
           ConvolutionTfliteMappings(),
           DetectionTfliteMappings(),
           ElementwiseTfliteMappings(),
           IndexingTfliteMappings(),
           MatMulTfliteMappings(),
           MovementTfliteMappings(),
           NormalizationTfliteMappings(),
           PoolingTfliteMappings(),
           QuantizationTfliteMappings(),
           RecurrentTfliteMappings(),
           ReductionTfliteMappings(),
           ResamplingTfliteMappings(),
           SignalTfliteMappings(),
           TransposedConvolutionTfliteMappings(),
       }) {
    all.mappings.insert(all.mappings.end(), family.begin(), family.end());
  }
  return all;
}

}  // namespace tarn
