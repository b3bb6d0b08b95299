// Chooses among the copies of a kernel that Highway compiled:
//
//   TARN_DISPATCH(MultiplyPanels)(gemm);
//
// Highway's own dispatch lives in a shared library that spends milliseconds on
// a timer whenever it is loaded. With this, only its headers are needed.

#ifndef TARN_OPS_SIMD_DISPATCH_H_
#define TARN_OPS_SIMD_DISPATCH_H_

#include <cstdint>
#include <type_traits>

namespace tarn::simd {

// The baseline is SSE4.2 or NEON.
enum class Level : uint8_t { kBaseline, kAvx2, kAvx512 };

Level CurrentLevel();

// For tests, which go down from the level that they started on. Plans that
// were made before are not to be run after.
void SetLevel(Level level);

// A copy is null where the build has none.
template <class Function>
Function* Choose(Function* baseline, std::type_identity_t<Function>* avx2,
                 std::type_identity_t<Function>* avx512) {
  const Level level = CurrentLevel();
  if (avx512 != nullptr && level >= Level::kAvx512) return avx512;
  if (avx2 != nullptr && level >= Level::kAvx2) return avx2;
  return baseline;
}

}  // namespace tarn::simd

#define TARN_DISPATCH(function)                        \
  ::tarn::simd::Choose(&HWY_STATIC_DISPATCH(function), \
                       HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))

#endif  // TARN_OPS_SIMD_DISPATCH_H_
