#include "ops/simd/quantization/convert.h"

#include <limits>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/quantization/convert.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/quantization/bytes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// Up to a vector of elements, from 0 to `count`. A whole one needs no mask.
template <class T>
HWY_INLINE auto LoadSome(const T* from, int64_t count) {
  const hn::Rebind<T, Floats> d;
  const auto lanes =
      count == kLanes ? hn::LoadU(d, from) : LoadFirst(d, from, count);
  if constexpr (sizeof(T) == sizeof(float)) {
    return lanes;
  } else {
    return hn::PromoteTo(kInts, lanes);
  }
}

template <class T, class V>
HWY_INLINE void StoreSome(V lanes, T* to, int64_t count) {
  const hn::Rebind<T, Floats> d;
  if (count == kLanes) return hn::StoreU(lanes, d, to);
  StoreFirst(lanes, d, to, count);
}

// Converts the elements from `at` on, in the direction that the types imply.
template <class T, class From, class To>
HWY_INLINE void ConvertVector(const QuantizedRun& run, const From* from, To* to,
                              Vec scale, hn::Vec<Ints> zero_point, int64_t at,
                              int64_t count) {
  if (run.scale_varies) scale = LoadSome(run.scale + at, count);
  if (run.zero_point_varies) {
    zero_point = LoadSome(static_cast<const T*>(run.zero_point) + at, count);
  }
  const auto x = LoadSome(from + at, count);
  if constexpr (std::is_same_v<To, float>) {
    StoreSome(hn::Mul(hn::ConvertTo(kFloats, hn::Sub(x, zero_point)), scale),
              to + at, count);
  } else {
    // Past any 16-bit result, and far from overflow. Narrowing saturates.
    const Vec limit = Splat(1 << 20);
    const Vec steps = hn::Div(x, scale);
    const Vec bounded = hn::IfThenElse(hn::Gt(steps, hn::Neg(limit)),
                                       hn::Min(steps, limit), hn::Neg(limit));
    auto sum = hn::Add(hn::NearestInt(bounded), zero_point);
    sum = hn::Min(sum, hn::Set(kInts, std::numeric_limits<T>::max()));
    StoreSome(hn::DemoteTo(hn::Rebind<T, Floats>(), sum), to + at, count);
  }
}

// Takes `run` by value, as stores of bytes could alias a reference.
template <class T, class From, class To>
void Convert(const QuantizedRun run, const From* from, To* to) {
  const Vec scale = Splat(*run.scale);
  const auto zero_point =
      hn::Set(kInts, *static_cast<const T*>(run.zero_point));
  int64_t at = 0;
  if constexpr (sizeof(To) == 1) {
    if (!run.scale_varies && !run.zero_point_varies) {
      const ByteRounder rounder(ByteRange::Whole(
          std::is_signed_v<T>, *static_cast<const T*>(run.zero_point)));
      const auto steps = [&](int v) HWY_ATTR {
        return hn::Div(hn::LoadU(kFloats, from + at + v * kLanes), scale);
      };
      for (; at + kVectorBytes <= run.count; at += kVectorBytes) {
        hn::StoreU(rounder.InOrder(steps(0), steps(1), steps(2), steps(3)),
                   kBytes, reinterpret_cast<uint8_t*>(to + at));
      }
    }
  }
  for (; at + kLanes <= run.count; at += kLanes) {
    ConvertVector<T>(run, from, to, scale, zero_point, at, kLanes);
  }
  if (at < run.count) {
    ConvertVector<T>(run, from, to, scale, zero_point, at, run.count - at);
  }
}

template <class T>
constexpr bool kIsNarrow =
    std::is_integral_v<T> && sizeof(T) <= 2 && !std::is_same_v<T, bool>;

}  // namespace

void QuantizeRun(const QuantizedRun& run, const float* from, void* to) {
  VisitDType(run.dtype, [&]<class T>(T) {
    if constexpr (kIsNarrow<T>) Convert<T>(run, from, static_cast<T*>(to));
  });
}

void DequantizeRun(const QuantizedRun& run, const void* from, float* to) {
  VisitDType(run.dtype, [&]<class T>(T) {
    if constexpr (kIsNarrow<T> || std::is_same_v<T, int32_t>) {
      Convert<T>(run, static_cast<const T*>(from), to);
    }
  });
}

Interval FindInterval(const float* values, int64_t count) {
  // Several chains hide the latency of a comparison.
  constexpr int kChains = 4;
  Vec low[kChains];
  Vec high[kChains];
  TARN_UNROLL
  for (int c = 0; c < kChains; ++c) low[c] = high[c] = hn::Zero(kFloats);
  int64_t at = 0;
  for (; at + kChains * kLanes <= count; at += kChains * kLanes) {
    TARN_UNROLL
    for (int c = 0; c < kChains; ++c) {
      const Vec x = hn::LoadU(kFloats, values + at + c * kLanes);
      low[c] = hn::IfThenElse(hn::Lt(x, low[c]), x, low[c]);
      high[c] = hn::IfThenElse(hn::Gt(x, high[c]), x, high[c]);
    }
  }
  TARN_UNROLL
  for (int c = 1; c < kChains; ++c) {
    low[0] = hn::Min(low[0], low[c]);
    high[0] = hn::Max(high[0], high[c]);
  }
  Interval interval = {hn::GetLane(hn::MinOfLanes(kFloats, low[0])),
                       hn::GetLane(hn::MaxOfLanes(kFloats, high[0]))};
  for (; at < count; ++at) {
    if (values[at] < interval.low) interval.low = values[at];
    if (values[at] > interval.high) interval.high = values[at];
  }
  return interval;
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void Quantize(const QuantizedRun& run, const float* from, void* to) {
  TARN_DISPATCH(QuantizeRun)(run, from, to);
}

void Dequantize(const QuantizedRun& run, const void* from, float* to) {
  TARN_DISPATCH(DequantizeRun)(run, from, to);
}

Interval IntervalWithZero(const float* values, int64_t count) {
  return TARN_DISPATCH(FindInterval)(values, count);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
