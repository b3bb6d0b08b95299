// Means and variances of lines, and lines brought to mean 0 and variance 1.
// A variance is taken in a second pass, about the mean, so that it survives a
// mean far larger than the spread.

#ifndef TARN_OPS_SIMD_NORMALIZATION_STANDARDIZE_H_
#define TARN_OPS_SIMD_NORMALIZATION_STANDARDIZE_H_

#include "ops/simd/normalization/line_block.h"

namespace tarn::simd {

// One mean and one variance for each line.
void Moments(const LineBlock& lines, const float* x, float* means,
             float* variances);

struct Standardization {
  bool subtracts_mean;
  float epsilon;  // Added to the variance.
  // One for each element of a line, or null.
  const float* scale;
  const float* bias;
};

// `y` is laid out like `x`, and may be `x`.
void Standardize(const LineBlock& lines, const Standardization& how,
                 const float* x, float* y);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_NORMALIZATION_STANDARDIZE_H_
