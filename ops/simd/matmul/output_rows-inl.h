// The activation of a product, for loops that leave it to a second pass.

#if defined(TARN_OPS_SIMD_MATMUL_OUTPUT_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_MATMUL_OUTPUT_ROWS_INL_H_
#undef TARN_OPS_SIMD_MATMUL_OUTPUT_ROWS_INL_H_
#else
#define TARN_OPS_SIMD_MATMUL_OUTPUT_ROWS_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "ops/simd/math/activation-inl.h"
#include "ops/simd/matmul/output_rows.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

inline void ActivateOutput(const OutputRows& y, int64_t rows, int64_t columns) {
  if (y.slopes == nullptr) {
    return ActivateRows(y.activation, y.data, y.stride, y.data, y.stride, rows,
                        columns);
  }
  for (int64_t column = 0; column < columns; column += kLanes) {
    const int64_t lanes = std::min<int64_t>(kLanes, columns - column);
    const Vec slopes = LoadFirst(kFloats, y.slopes + column, lanes);
    float* at = y.data + column;
    for (int64_t row = 0; row < rows; ++row, at += y.stride) {
      StoreFirst(PRelu(LoadFirst(kFloats, at, lanes), slopes), kFloats, at,
                 lanes);
    }
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_MATMUL_OUTPUT_ROWS_INL_H_
