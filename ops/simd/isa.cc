#include "ops/simd/isa.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/isa.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

Isa DescribeTarget() {
  const char* name = HWY_TARGET <= HWY_AVX3   ? "avx512"
                     : HWY_TARGET == HWY_AVX2 ? "avx2"
                     : HWY_ARCH_X86           ? "sse4"
                                              : "neon";
  return {name, kLanes};
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

Isa CurrentIsa() { return TARN_DISPATCH(DescribeTarget)(); }

}  // namespace tarn::simd
#endif  // HWY_ONCE
