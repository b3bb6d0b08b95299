// The loops that fold a row or the columns of a matrix. A folder says how:
//
//   Vec Start()
//   Vec Add(Vec total, Vec x)
//   Vec Join(Vec total, Vec other)

#if defined(TARN_OPS_SIMD_REDUCTION_FOLD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_REDUCTION_FOLD_INL_H_
#undef TARN_OPS_SIMD_REDUCTION_FOLD_INL_H_
#else
#define TARN_OPS_SIMD_REDUCTION_FOLD_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "ops/simd/math/math-inl.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

// Independent totals in flight, to cover the latency of an addition.
inline constexpr int kTotals = 4;

struct Summing {
  HWY_INLINE Vec Start() const { return Splat(0); }
  HWY_INLINE Vec Join(Vec a, Vec b) const { return hn::Add(a, b); }
  HWY_INLINE Vec Add(Vec total, Vec x) const { return hn::Add(total, x); }
};

struct SummingMagnitudes : Summing {
  HWY_INLINE Vec Add(Vec total, Vec x) const {
    return hn::Add(total, hn::Abs(x));
  }
};

// Of the distances from `center`.
struct SummingSquares : Summing {
  HWY_INLINE Vec Add(Vec total, Vec x) const {
    const Vec distance = hn::Sub(x, center);
    return hn::MulAdd(distance, distance, total);
  }
  Vec center;
};

struct Maximizing {
  HWY_INLINE Vec Start() const { return Splat(-kInfinity); }
  HWY_INLINE Vec Join(Vec a, Vec b) const { return Larger(a, b); }
  HWY_INLINE Vec Add(Vec total, Vec x) const { return Larger(total, x); }
};

struct Minimizing {
  HWY_INLINE Vec Start() const { return Splat(kInfinity); }
  HWY_INLINE Vec Join(Vec a, Vec b) const { return Smaller(a, b); }
  HWY_INLINE Vec Add(Vec total, Vec x) const { return Smaller(total, x); }
};

// Up to a vector's worth of a row.
HWY_INLINE Vec LoadUpTo(const float* from, int64_t count) {
  return count >= kLanes ? hn::LoadU(kFloats, from)
                         : LoadFirst(kFloats, from, count);
}
HWY_INLINE void StoreUpTo(Vec value, float* to, int64_t count) {
  if (count >= kLanes) return hn::StoreU(value, kFloats, to);
  StoreFirst(value, kFloats, to, count);
}

// Leaves a share of the row in each lane.
template <class Folder>
HWY_INLINE Vec FoldIntoLanes(const Folder& folder, const float* row,
                             int64_t count) {
  Vec totals[kTotals];
  TARN_UNROLL
  for (Vec& total : totals) total = folder.Start();
  int64_t i = 0;
  for (; i + kTotals * kLanes <= count; i += kTotals * kLanes) {
    TARN_UNROLL
    for (int v = 0; v < kTotals; ++v) {
      totals[v] =
          folder.Add(totals[v], hn::LoadU(kFloats, row + i + v * kLanes));
    }
  }
  for (; i + kLanes <= count; i += kLanes) {
    totals[0] = folder.Add(totals[0], hn::LoadU(kFloats, row + i));
  }
  if (i < count) {
    totals[1] = hn::IfThenElse(
        hn::FirstN(kFloats, count - i),
        folder.Add(totals[1], LoadFirst(kFloats, row + i, count - i)),
        totals[1]);
  }
  return folder.Join(folder.Join(totals[0], totals[1]),
                     folder.Join(totals[2], totals[3]));
}

// Folds the first `columns` columns, a vector's worth at most.
template <class Folder>
HWY_INLINE Vec FoldDown(const Folder& folder, const float* x, int64_t pitch,
                        int64_t rows, int64_t columns) {
  Vec totals[kTotals];
  TARN_UNROLL
  for (Vec& total : totals) total = folder.Start();
  int64_t row = 0;
  for (; row + kTotals <= rows; row += kTotals) {
    TARN_UNROLL
    for (int v = 0; v < kTotals; ++v) {
      totals[v] =
          folder.Add(totals[v], LoadUpTo(x + (row + v) * pitch, columns));
    }
  }
  for (; row < rows; ++row) {
    totals[0] = folder.Add(totals[0], LoadUpTo(x + row * pitch, columns));
  }
  return folder.Join(folder.Join(totals[0], totals[1]),
                     folder.Join(totals[2], totals[3]));
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_REDUCTION_FOLD_INL_H_
