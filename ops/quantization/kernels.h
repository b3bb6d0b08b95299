// The kernel candidates of the quantization operators.

#ifndef TARN_OPS_QUANTIZATION_KERNELS_H_
#define TARN_OPS_QUANTIZATION_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// For Quantize, Dequantize and DynamicQuantize. With one scale and zero point
// it keeps the input's order of axes, channels-last included.
extern const KernelCandidate kConvertQuantized;

// For Lookup, ByteArithmetic and WithConversions, in the layout that their
// inputs have.
extern const KernelCandidate kElementwiseBytes;

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_KERNELS_H_
