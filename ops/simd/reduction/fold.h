// Folds of floats, along a row or down the columns of a matrix.

#ifndef TARN_OPS_SIMD_REDUCTION_FOLD_H_
#define TARN_OPS_SIMD_REDUCTION_FOLD_H_

#include <cstdint>

namespace tarn::simd {

// Each passes NaN on.
enum class Fold : uint8_t { kSum, kSumSquares, kSumMagnitudes, kMax, kMin };

float FoldRow(Fold fold, const float* row, int64_t count);

// One result for each column. Rows are `pitch` elements apart.
void FoldColumns(Fold fold, const float* x, int64_t pitch, int64_t rows,
                 int64_t columns, float* results);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_REDUCTION_FOLD_H_
