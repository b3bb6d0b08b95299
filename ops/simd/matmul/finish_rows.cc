#include "ops/simd/matmul/finish_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/matmul/finish_rows.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/math/activation-inl.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// row += addend * factor
HWY_INLINE void AddToRow(float* row, const float* addend, Vec factor,
                         int64_t columns) {
  int64_t i = 0;
  for (; i + kLanes <= columns; i += kLanes) {
    hn::StoreU(hn::MulAdd(hn::LoadU(kFloats, addend + i), factor,
                          hn::LoadU(kFloats, row + i)),
               kFloats, row + i);
  }
  for (; i < columns; ++i) row[i] += addend[i] * hn::GetLane(factor);
}

}  // namespace

void AddAndActivate(const OutputRows& output, int64_t rows, int64_t columns,
                    bool distrust_infinities) {
  for (int64_t r = 0; r < rows; ++r) {
    const OutputRows row = output.Advanced(r);
    // Zero times an infinity is NaN.
    if (distrust_infinities) AddToRow(row.data, row.data, Splat(0), columns);
    for (const float* addend : {row.bias, row.residual}) {
      if (addend != nullptr) AddToRow(row.data, addend, Splat(1), columns);
    }
  }
  const int64_t together = output.stride == columns ? rows : 1;
  ActivateRows(output.activation, output.data, output.stride, output.data,
               output.stride, rows / together, together * columns);
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void FinishRows(const OutputRows& output, int64_t rows, int64_t columns,
                bool distrust_infinities) {
  TARN_DISPATCH(AddAndActivate)(output, rows, columns, distrust_infinities);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
