#ifndef TARN_OPS_SIMD_MATMUL_OUTPUT_ROWS_H_
#define TARN_OPS_SIMD_MATMUL_OUTPUT_ROWS_H_

#include <cstdint>

#include "ops/activation/activation.h"

namespace tarn::simd {

// Where a product goes, a row (or pixel) at a time, and what happens to it on
// the way: data = activation(product + bias + residual).
struct OutputRows {
  // The same, starting further down and to the right.
  OutputRows Advanced(int64_t rows, int64_t columns = 0) const {
    OutputRows moved = *this;
    moved.data += rows * stride + columns;
    if (bias != nullptr) moved.bias += columns;
    if (slopes != nullptr) moved.slopes += columns;
    if (residual != nullptr) moved.residual += rows * residual_stride + columns;
    return moved;
  }

  float* data = nullptr;
  int64_t stride = 0;
  const float* bias = nullptr;      // One per column, or null.
  const float* residual = nullptr;  // May be null, or `data`.
  int64_t residual_stride = 0;
  Activation activation = {};
  const float* slopes = nullptr;  // One per column, for a PRelu instead.
};

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_MATMUL_OUTPUT_ROWS_H_
