// Carries out a RowPlan on a bundle of rows.

#if defined(TARN_OPS_SIMD_POOLING_PICKS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_POOLING_PICKS_INL_H_
#undef TARN_OPS_SIMD_POOLING_PICKS_INL_H_
#else
#define TARN_OPS_SIMD_POOLING_PICKS_INL_H_
#endif

#include <cstdint>

#include "absl/types/span.h"
#include "ops/simd/pooling/bundles-inl.h"
#include "ops/simd/pooling/row_plan.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

HWY_INLINE hn::Mask<Floats> MaskOf(uint16_t bits) {
  const uint64_t padded = bits;  // Highway may read eight bytes.
  return hn::LoadMaskBits(kFloats, reinterpret_cast<const uint8_t*>(&padded));
}

// Touches only the lanes whose bits are set.
HWY_INLINE Vec LoadOnly(uint16_t bits, const float* from) {
  if constexpr (kHasMaskedAccess<float>) {
    return hn::MaskedLoad(MaskOf(bits), kFloats, from);
  } else {
    HWY_ALIGN float lanes[kLanes] = {};
    for (int i = 0; i < kLanes; ++i) {
      if ((bits >> i & 1) != 0) lanes[i] = from[i];
    }
    return hn::Load(kFloats, lanes);
  }
}

template <class Reducer, bool kInOrder>
class PickRows {
 public:
  using RowPlan = pooling::RowPlan;

  HWY_INLINE PickRows(const RowPlan& plan, const pooling::RowSource& source,
                      float scale)
      : plan_(plan), source_(source), scale_(scale) {}

  template <int kRows>
  HWY_INLINE void operator()(const Bundle<kRows>& rows) const {
    const int64_t first = rows.from - source_.readable.data();
    const int64_t last =
        first + (kRows - 1) * rows.from_gap + source_.row_taps.back();
    if (first + plan_.reach_begin >= 0 &&
        last + plan_.reach_end <= std::ssize(source_.readable)) {
      if constexpr (kRows > 1 && Reducer::kIsCommon) {
        if (plan_.common_tap_count == 2) return Run<true, 2>(rows);
        if (plan_.common_tap_count == 3) return Run<true, 3>(rows);
        if (plan_.common_tap_count == 4) return Run<true, 4>(rows);
        if (plan_.common_tap_count == 5) return Run<true, 5>(rows);
      }
      return Run<true, kAnyTaps>(rows);
    }
    for (int i = 0; i < kRows; ++i) {
      Run<false, kAnyTaps>(
          Bundle<1>{rows.from + i * rows.from_gap, rows.to + i * rows.to_gap});
    }
  }

 private:
  static constexpr int kAnyTaps = 0;

  static constexpr int64_t kPageFloats = 1024;
  static constexpr int64_t kFloatsAhead = 192;

  // kMayStray says that lanes which do not count may be read all the same.
  template <bool kMayStray, int kTaps, int kRows>
  HWY_INLINE void Run(const Bundle<kRows>& rows) const {
    RunOutOfLine<kMayStray, kTaps, kRows>(rows.from, rows.to, rows.from_gap,
                                          rows.to_gap);
  }

  // So that its loops have the registers to themselves. A bundle would arrive
  // through memory, and wait there behind the stores of the last outputs.
  template <bool kMayStray, int kTaps, int kRows>
  HWY_NOINLINE HWY_FLATTEN void RunOutOfLine(const float* from, float* to,
                                             int64_t from_gap,
                                             int64_t to_gap) const {
    const Bundle<kRows> rows = {from, to, from_gap, to_gap};
    // The same place in the next bundle, unless rows are long.
    const int64_t ahead = kRows > 1 && rows.from_gap < kPageFloats
                              ? kRows * rows.from_gap
                              : kFloatsAhead;
    const RowPlan::Pick* pick = plan_.picks.data();
    for (const RowPlan::Target& target : plan_.targets) {
      Vec results[kRows];
      if constexpr (kInOrder) {
        Reduce<kMayStray, kTaps>(rows, *pick++, ahead, results);
      } else {
        TARN_UNROLL
        for (int i = 0; i < kRows; ++i) results[i] = hn::Zero(kFloats);
        for (const auto* end = pick + target.pick_count; pick != end; ++pick) {
          Vec windows[kRows];
          Reduce<kMayStray, kTaps>(rows, *pick, ahead, windows);
          Take(windows, &plan_.lanes[pick->first_lane], results);
        }
      }
      Store(results, rows, target.to);
    }
  }

  template <bool kMayStray, int kTaps, int kRows>
  HWY_INLINE void Reduce(const Bundle<kRows>& rows, const RowPlan::Pick& pick,
                         int64_t ahead, Vec (&results)[kRows]) const {
    TARN_UNROLL
    for (int i = 0; i < kRows; ++i) results[i] = Reducer::Identity();
    const int64_t* taps =
        plan_.taps.data() + (kTaps == kAnyTaps ? pick.first_tap : 0);
    const int64_t* row_tap = source_.row_taps.begin();
    do {
      const float* from = rows.from + *row_tap + pick.from;
      if (source_.is_in_memory) {
        const float* at = Opaque(from + ahead);
        TARN_UNROLL
        for (int i = 0; i < kRows; ++i) {
          __builtin_prefetch(at + i * rows.from_gap);
        }
      }
      if (pick.first_mask == RowPlan::kNoMasks) {
        ForEachTap<kTaps>(pick, [&](int tap) HWY_ATTR {
          const float* at = Opaque(from + taps[tap]);
          TARN_UNROLL
          for (int i = 0; i < kRows; ++i) {
            results[i] = Reducer::Join(
                results[i], hn::LoadU(kFloats, at + i * rows.from_gap));
          }
        });
        continue;
      }
      const uint16_t* masks = &plan_.masks[pick.first_mask];
      ForEachTap<kTaps>(pick, [&](int tap) HWY_ATTR {
        const float* at = Opaque(from + taps[tap]);
        const auto counts = MaskOf(masks[tap]);
        TARN_UNROLL
        for (int i = 0; i < kRows; ++i) {
          const Vec value = kMayStray
                                ? hn::LoadU(kFloats, at + i * rows.from_gap)
                                : LoadOnly(masks[tap], at + i * rows.from_gap);
          results[i] = Reducer::JoinIf(counts, results[i], value);
        }
      });
    } while (++row_tap != source_.row_taps.end());
  }

  template <int kTaps, class Body>
  static HWY_INLINE void ForEachTap(const RowPlan::Pick& pick,
                                    const Body& body) {
    if constexpr (kTaps == kAnyTaps) {
      for (int tap = 0; tap < pick.tap_count; ++tap) body(tap);
    } else {
      TARN_UNROLL
      for (int tap = 0; tap < kTaps; ++tap) body(tap);
    }
  }

  template <int kRows>
  static HWY_INLINE void Take(const Vec (&windows)[kRows],
                              const int32_t* wanted, Vec (&results)[kRows]) {
    const hn::RebindToSigned<Floats> ints;
    const auto lane = hn::LoadU(ints, wanted);
    const auto is_taken =
        hn::RebindMask(kFloats, hn::Gt(lane, hn::Set(ints, -1)));
    const auto order =
        hn::IndicesFromVec(kFloats, hn::And(lane, hn::Set(ints, kLanes - 1)));
    TARN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      results[i] = hn::IfThenElse(
          is_taken, hn::TableLookupLanes(windows[i], order), results[i]);
    }
  }

  template <int kRows>
  HWY_INLINE void Store(Vec (&results)[kRows], const Bundle<kRows>& rows,
                        int64_t to) const {
    if constexpr (Reducer::kIsSum) {
      const Vec scales = hn::Mul(hn::Set(kFloats, scale_),
                                 hn::LoadU(kFloats, &plan_.scales[to]));
      TARN_UNROLL
      for (int i = 0; i < kRows; ++i) results[i] = hn::Mul(results[i], scales);
    }
    if (const int64_t width = plan_.width; width < kLanes) {
      TARN_UNROLL
      for (int i = 0; i < kRows; ++i) {
        StoreFirst(results[i], kFloats, rows.to + i * rows.to_gap, width);
      }
      return;
    }
    TARN_UNROLL
    for (int i = 0; i < kRows; ++i) {
      __builtin_prefetch(rows.to + i * rows.to_gap + to + kFloatsAhead / 2,
                         /*rw=*/1);
      rows.Store(i, to, results[i]);
    }
  }

  const RowPlan& plan_;
  const pooling::RowSource& source_;
  float scale_;
};

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_POOLING_PICKS_INL_H_
