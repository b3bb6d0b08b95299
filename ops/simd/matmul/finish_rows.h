// An epilogue as a pass of its own, for a product that a library has stored.

#ifndef TARN_OPS_SIMD_MATMUL_FINISH_ROWS_H_
#define TARN_OPS_SIMD_MATMUL_FINISH_ROWS_H_

#include <cstdint>

#include "ops/simd/matmul/output_rows.h"

namespace tarn::simd {

// data = activation(data + bias + residual). With `distrust_infinities`, an
// infinity in `data` counts as NaN.
void FinishRows(const OutputRows& output, int64_t rows, int64_t columns,
                bool distrust_infinities);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_MATMUL_FINISH_ROWS_H_
