// The instruction set that kernels run on. It is the best that the processor
// has, unless the environment variable TARN_MAX_ISA (avx2 or sse4) holds it
// down, for comparisons.

#ifndef TARN_OPS_SIMD_ISA_H_
#define TARN_OPS_SIMD_ISA_H_

namespace tarn::simd {

struct Isa {
  const char* name;  // "avx512", "avx2", "sse4", "neon"
  int lanes;         // Floats in a vector: at least 4.
};

Isa CurrentIsa();

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_ISA_H_
