// Damps each element of a row by the energy of its neighbours.

#ifndef TARN_OPS_SIMD_NORMALIZATION_LOCAL_RESPONSE_H_
#define TARN_OPS_SIMD_NORMALIZATION_LOCAL_RESPONSE_H_

#include <cstdint>

namespace tarn::simd {

// y = x / (bias + gain * the sum of the neighbours' squares)^exponent.
struct Damping {
  float bias;
  float gain;
  float exponent;
};

// The neighbours of element i are first[i], first[i + step], and so on.
struct Neighbours {
  const float* first;
  int64_t step;
  int64_t count;
};

void DampRow(const Damping& damping, const Neighbours& neighbours,
             const float* x, float* y, int64_t length);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_NORMALIZATION_LOCAL_RESPONSE_H_
