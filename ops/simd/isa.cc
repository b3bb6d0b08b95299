#include "ops/simd/isa.h"

#include <cstdlib>

#include "absl/strings/match.h"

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
  return {name, kLanes, kRegisters};
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

HWY_EXPORT(DescribeTarget);

Isa CurrentIsa() { return HWY_DYNAMIC_DISPATCH(DescribeTarget)(); }

void LimitIsaFromEnvironment() {
  const char* limit = std::getenv("TARN_MAX_ISA");
  if (limit == nullptr) return;
  // A better target has a lower bit.
  if (absl::EqualsIgnoreCase(limit, "avx2")) hwy::DisableTargets(HWY_AVX2 - 1);
  if (absl::EqualsIgnoreCase(limit, "sse4")) hwy::DisableTargets(HWY_SSE4 - 1);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
