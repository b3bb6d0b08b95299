// The quantized operators, with their kernels.

#ifndef TARN_OPS_QUANTIZATION_FAMILY_H_
#define TARN_OPS_QUANTIZATION_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/quantization/byte_functions.h"
#include "ops/quantization/integer_convolution.h"
#include "ops/quantization/integer_matmul.h"
#include "ops/quantization/kernels.h"
#include "ops/quantization/product/kernels.h"
#include "ops/quantization/quantize.h"
#include "ops/quantization/with_conversions.h"

namespace tarn {

using QuantizationFamily =
    Parts<OperatorParts<Quantize, kConvertQuantized>,
          OperatorParts<Dequantize, kConvertQuantized>,
          OperatorParts<DynamicQuantize, kConvertQuantized>,
          OperatorParts<IntegerMatMul, kBytePanels>,
          OperatorParts<IntegerConvolution, kBytePointwise, kByteDepthwise,
                        kByteDirect>,
          OperatorParts<Lookup, kElementwiseBytes>,
          OperatorParts<ByteArithmetic, kElementwiseBytes>,
          OperatorParts<WithConversions, kElementwiseBytes>>;

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_FAMILY_H_
