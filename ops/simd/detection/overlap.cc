#include "ops/simd/detection/overlap.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/detection/overlap.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

bool FindOverlap(const float box[4], const float* blocks, int64_t block_count,
                 float limit) {
  const Vec area = Splat((box[2] - box[0]) * (box[3] - box[1]));
  for (; block_count > 0; --block_count, blocks += 4 * kBoxesPerBlock) {
    TARN_UNROLL
    for (int i = 0; i < kBoxesPerBlock; i += kLanes) {
      const Vec top = hn::LoadU(kFloats, blocks + i);
      const Vec bottom = hn::LoadU(kFloats, blocks + 2 * kBoxesPerBlock + i);
      const Vec height =
          hn::Sub(hn::Min(bottom, Splat(box[2])), hn::Max(top, Splat(box[0])));
      const Vec left = hn::LoadU(kFloats, blocks + kBoxesPerBlock + i);
      const Vec right = hn::LoadU(kFloats, blocks + 3 * kBoxesPerBlock + i);
      const Vec width =
          hn::Sub(hn::Min(right, Splat(box[3])), hn::Max(left, Splat(box[1])));
      const auto meet = hn::Gt(hn::Min(height, width), Splat(0));
      // Most boxes lie far apart, and need no division.
      if (hn::AllFalse(kFloats, meet)) continue;
      const Vec shared = hn::Mul(height, width);
      const Vec both =
          hn::Add(area, hn::Mul(hn::Sub(bottom, top), hn::Sub(right, left)));
      const auto exceeds =
          hn::Gt(hn::Div(shared, hn::Sub(both, shared)), Splat(limit));
      if (!hn::AllFalse(kFloats, hn::And(meet, exceeds))) return true;
    }
  }
  return false;
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

bool OverlapsAny(const float box[4], const float* blocks, int64_t block_count,
                 float limit) {
  return TARN_DISPATCH(FindOverlap)(box, blocks, block_count, limit);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
