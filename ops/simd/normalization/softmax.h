// Softmax and its logarithm. A line that holds NaN or infinity, or only minus
// infinity, becomes NaN.

#ifndef TARN_OPS_SIMD_NORMALIZATION_SOFTMAX_H_
#define TARN_OPS_SIMD_NORMALIZATION_SOFTMAX_H_

#include "ops/simd/normalization/line_block.h"

namespace tarn::simd {

// `y` is laid out like `x`, and may be `x`.
void Softmax(const LineBlock& lines, bool logarithm, const float* x, float* y);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_NORMALIZATION_SOFTMAX_H_
