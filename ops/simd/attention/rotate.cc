#include "ops/simd/attention/rotate.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/attention/rotate.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

void RotatePairs(const float* x, int64_t pairs, PairFactors cosines,
                 PairFactors sines, float* y) {
  for (int64_t i = 0; i < pairs; i += kLanes) {
    const int64_t lanes = std::min<int64_t>(kLanes, pairs - i);
    const auto load = [&](const float* row) HWY_ATTR {
      return LoadFirst(kFloats, row + i, lanes);
    };
    const Vec a = load(x);
    const Vec b = load(x + pairs);
    StoreFirst(
        hn::NegMulAdd(b, load(sines.first), hn::Mul(a, load(cosines.first))),
        kFloats, y + i, lanes);
    StoreFirst(
        hn::MulAdd(a, load(sines.second), hn::Mul(b, load(cosines.second))),
        kFloats, y + pairs + i, lanes);
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void RotateHalves(const float* x, int64_t pairs, PairFactors cosines,
                  PairFactors sines, float* y) {
  TARN_DISPATCH(RotatePairs)(x, pairs, cosines, sines, y);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
