// Between floats and the integers that stand for them:
// real = (integer - zero_point) * scale.

#ifndef TARN_OPS_SIMD_QUANTIZATION_CONVERT_H_
#define TARN_OPS_SIMD_QUANTIZATION_CONVERT_H_

#include <cstdint>

#include "engine/tensor/dtype.h"

namespace tarn::simd {

// Consecutive elements. Each parameter is one for all of them, or one each.
struct QuantizedRun {
  DType dtype;  // Of the integers and zero points: 8 or 16 bits, or i32.
  int64_t count;
  const float* scale;
  const void* zero_point;
  bool scale_varies = false;
  bool zero_point_varies = false;
};

// Ties go to the even number, results stop at the type's limits, and NaN gives
// the lower one. Not to i32.
void Quantize(const QuantizedRun& run, const float* from, void* to);

void Dequantize(const QuantizedRun& run, const void* from, float* to);

struct Interval {
  float low = 0;
  float high = 0;
};

// The least interval that holds 0 and all the values but NaN.
Interval IntervalWithZero(const float* values, int64_t count);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_QUANTIZATION_CONVERT_H_
