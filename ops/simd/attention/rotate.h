#ifndef TARN_OPS_SIMD_ATTENTION_ROTATE_H_
#define TARN_OPS_SIMD_ATTENTION_ROTATE_H_

#include <cstdint>

namespace tarn::simd {

// The factors of the first and of the second member of each pair.
struct PairFactors {
  const float* first;
  const float* second;
};

// Turns `pairs` pairs, whose members lie in the two halves of `x`.
void RotateHalves(const float* x, int64_t pairs, PairFactors cosines,
                  PairFactors sines, float* y);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_ATTENTION_ROTATE_H_
