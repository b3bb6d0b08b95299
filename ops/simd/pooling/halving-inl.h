// The commonest pool along a row: two or three taps at a stride of 2, on one
// channel. Two vectors of inputs split into their even and odd lanes, so
// nothing is loaded twice and the loop keeps up with memory. Windows of three
// or four taps that lie side by side split in the same way.

#if defined(TARN_OPS_SIMD_POOLING_HALVING_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_POOLING_HALVING_INL_H_
#undef TARN_OPS_SIMD_POOLING_HALVING_INL_H_
#else
#define TARN_OPS_SIMD_POOLING_HALVING_INL_H_
#endif

#include <cstdint>

#include "absl/types/span.h"
#include "ops/simd/pooling/bundles-inl.h"
#include "ops/simd/pooling/row_plan.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

template <class Reducer, int kTaps>
struct HalveRows {
  template <int kRows>
  HWY_INLINE void operator()(const Bundle<kRows>& rows) const {
    Run(rows.from, rows.to, rows.from_gap, rows.to_gap, kRows);
  }

  HWY_NOINLINE void Run(const float* from, float* to, int64_t from_gap,
                        int64_t to_gap, int rows) const {
    const HalveRows local = *this;  // A store cannot be taken to change this.
    const int64_t last = width - kLanes;  // Steps back, to stay within the row.
    for (int row = 0; row < rows; ++row, from += from_gap, to += to_gap) {
      for (int64_t x = 0; x < last; x += kLanes) {
        local.template Halve<false>(from, to, x);
      }
      if (local.halving.overhangs) {
        local.template Halve<true>(from, to, last);
      } else {
        local.template Halve<false>(from, to, last);
      }
    }
  }

  // The outputs from `x` on. Each takes a pair, and with three taps the float
  // before it. With kOverhangs the very last float is padding.
  template <bool kOverhangs>
  HWY_INLINE void Halve(const float* from, float* to, int64_t x) const {
    constexpr int64_t kFloatsAhead = 512;
    const int64_t first = halving.first_pair + 2 * x;
    const int64_t to_previous = first > 0 ? -1 : 0;  // Else ignored below.
    Vec low = Reducer::Identity();
    Vec high = Reducer::Identity();
    Vec previous = Reducer::Identity();
    for (const int64_t row_tap : row_taps) {
      const float* at = from + row_tap + first;
      __builtin_prefetch(at + kFloatsAhead);
      if (kLanes >= pooling::kCacheLineFloats) {
        __builtin_prefetch(at + kFloatsAhead + kLanes);
      }
      low = Reducer::Join(low, hn::LoadU(kFloats, at));
      high = kOverhangs
                 ? Reducer::JoinIf(hn::FirstN(kFloats, kLanes - 1), high,
                                   LoadFirst(kFloats, at + kLanes, kLanes - 1))
                 : Reducer::Join(high, hn::LoadU(kFloats, at + kLanes));
      if (kTaps == 3) {
        previous = Reducer::Join(previous, hn::Set(kFloats, at[to_previous]));
      }
    }
    const Vec odd = hn::ConcatOdd(kFloats, high, low);
    Vec result = Reducer::Join(hn::ConcatEven(kFloats, high, low), odd);
    if constexpr (kTaps == 3) {
      const hn::RebindToSigned<Floats> ints;
      const auto one_up = hn::IndicesFromVec(
          kFloats, hn::Max(hn::Iota(ints, -1), hn::Zero(ints)));
      if (first == 0) previous = Reducer::Identity();
      result = Reducer::Join(result,
                             hn::IfThenElse(hn::FirstN(kFloats, 1), previous,
                                            hn::TableLookupLanes(odd, one_up)));
    }
    if constexpr (Reducer::kIsSum) {
      result = hn::Mul(result, hn::Mul(hn::Set(kFloats, scale),
                                       hn::LoadU(kFloats, scales + x)));
    }
    hn::StoreU(result, kFloats, to + x);
  }

  pooling::RowPlan::Halving halving;
  int64_t width;
  absl::Span<const int64_t> row_taps;
  const float* scales;
  float scale;
};

template <class Reducer, int kTaps>
struct SplitRows {
  template <int kRows>
  HWY_INLINE void operator()(const Bundle<kRows>& rows) const {
    for (int i = 0; i < kRows; ++i) {
      Run(rows.from + i * rows.from_gap, rows.to + i * rows.to_gap);
    }
  }

  HWY_NOINLINE void Run(const float* from, float* to) const {
    constexpr int64_t kFloatsAhead = 512;
    const SplitRows local = *this;
    for (int64_t next = 0; next < local.width; next += kLanes) {
      const int64_t x = HWY_MIN(next, local.width - kLanes);
      Vec result = Reducer::Identity();
      for (const int64_t row_tap : local.row_taps) {
        const float* at = from + row_tap + x * kTaps;
        TARN_UNROLL
        for (int i = 0; i < kTaps * kLanes; i += pooling::kCacheLineFloats) {
          __builtin_prefetch(at + kFloatsAhead + i);
        }
        Vec taps[4];
        if constexpr (kTaps == 3) {
          hn::LoadInterleaved3(kFloats, at, taps[0], taps[1], taps[2]);
        } else {
          hn::LoadInterleaved4(kFloats, at, taps[0], taps[1], taps[2], taps[3]);
        }
        TARN_UNROLL
        for (int i = 0; i < kTaps; ++i) result = Reducer::Join(result, taps[i]);
      }
      if constexpr (Reducer::kIsSum) {
        result = hn::Mul(result, hn::Set(kFloats, local.scale));
      }
      hn::StoreU(result, kFloats, to + x);
    }
  }

  int64_t width;
  absl::Span<const int64_t> row_taps;
  float scale;
};

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_POOLING_HALVING_INL_H_
