#include "ops/simd/normalization/local_response.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/normalization/local_response.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/reduction/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

void DampRow(const Damping& damping, const Neighbours& neighbours,
             const float* x, float* y, int64_t length) {
  for (int64_t i = 0; i < length; i += kLanes) {
    const int64_t rest = length - i;
    const Vec energy =
        FoldDown(SummingSquares{{}, Splat(0)}, neighbours.first + i,
                 neighbours.step, neighbours.count, rest);
    const Vec base =
        hn::MulAdd(energy, Splat(damping.gain), Splat(damping.bias));
    const Vec factor =
        Exp2(hn::Mul(Log(base), Splat(-damping.exponent * kLog2E)));
    StoreUpTo(hn::Mul(LoadUpTo(x + i, rest), factor), y + i, rest);
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void DampRow(const Damping& damping, const Neighbours& neighbours,
             const float* x, float* y, int64_t length) {
  TARN_DISPATCH(DampRow)(damping, neighbours, x, y, length);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
