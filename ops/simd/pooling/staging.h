// The steps before and after the pooling loops, which know only sums and maxima
// of floats: to and from the narrower types, and the powers of an Lp pool.

#ifndef TARN_OPS_SIMD_POOLING_STAGING_H_
#define TARN_OPS_SIMD_POOLING_STAGING_H_

#include <cstdint>

#include "engine/tensor/dtype.h"

namespace tarn::simd::pooling {

struct Staging {
  // An integer loses its zero point.
  void (*widen)(const void* from, int64_t count, int zero_point, float* to);
  // Rounds to the nearest, ties to even. An integer gains its zero point after
  // that, and saturates.
  void (*narrow)(const float* from, int64_t count, int zero_point, void* to);

  // In place, on whole vectors: these may run past `count`.
  void (*absolute)(float* values, int64_t count);
  void (*square)(float* values, int64_t count);
  void (*square_root)(float* values, int64_t count);
  void (*divide)(float* values, const float* divisors, int64_t count);
};

// For f32, f16, bf16, i8 or u8, on the current instruction set.
Staging StagingFor(DType dtype);

}  // namespace tarn::simd::pooling

#endif  // TARN_OPS_SIMD_POOLING_STAGING_H_
