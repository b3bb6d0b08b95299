#include "ops/simd/resampling/blend.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/resampling/blend.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// Fills to[0, length) with `value(load)`, where `load(row)` is the matching
// part of any row.
template <bool kStream = false, class Value>
HWY_INLINE void ForEachVector(int64_t length, float* to, Value value) {
  const auto store_part = [=](int64_t i, int64_t count) HWY_ATTR {
    if (count == 0) return;
    const auto load = [=](const float* row) HWY_ATTR {
      return LoadFirst(kFloats, row + i, count);
    };
    StoreFirst(value(load), kFloats, to + i, count);
  };
  int64_t i = 0;
  if constexpr (kStream) {
    const auto unaligned =
        -(reinterpret_cast<uintptr_t>(to) / sizeof(float)) % kLanes;
    i = std::min(length, static_cast<int64_t>(unaligned));
    store_part(0, i);
  }
  for (; i + kLanes <= length; i += kLanes) {
    const auto load = [i](const float* row)
                          HWY_ATTR { return hn::LoadU(kFloats, row + i); };
    if constexpr (kStream) {
      hn::Stream(value(load), kFloats, to + i);
    } else {
      hn::StoreU(value(load), kFloats, to + i);
    }
  }
  store_part(i, length - i);
}

// to = the sum of weight(t) * row(t). Two terms stay in registers.
template <bool kStream = false, class Row, class Weight>
HWY_INLINE void WeightedSum(int64_t count, Row row, Weight weight,
                            int64_t length, float* to) {
  const float* first = row(0);
  const Vec first_weight = hn::Set(kFloats, weight(0));
  if (count == 2) {
    const float* second = row(1);
    const Vec second_weight = hn::Set(kFloats, weight(1));
    return ForEachVector<kStream>(length, to, [=](auto load) HWY_ATTR {
      return hn::MulAdd(load(second), second_weight,
                        hn::Mul(load(first), first_weight));
    });
  }
  ForEachVector<kStream>(length, to, [=](auto load) HWY_ATTR {
    Vec sum = hn::Mul(load(first), first_weight);
    for (int64_t t = 1; t < count; ++t) {
      sum = hn::MulAdd(load(row(t)), hn::Set(kFloats, weight(t)), sum);
    }
    return sum;
  });
}

// The elements of a row of `size` at `count` monotonic indices. When a row is
// enlarged they lie within one vector, and a shuffle replaces the gather.
HWY_INLINE Vec Pick(const float* row, int64_t size, const int32_t* index,
                    int64_t count) {
  const hn::RebindToSigned<Floats> ints;
  const auto indices = LoadFirst(ints, index, count);
  const auto [low, high] = std::minmax(index[0], index[count - 1]);
  if (high - low >= kLanes) return hn::GatherIndex(kFloats, row, indices);
  const auto lanes =
      hn::Max(hn::Sub(indices, hn::Set(ints, low)), hn::Zero(ints));
  return hn::TableLookupLanes(low + kLanes <= size
                                  ? hn::LoadU(kFloats, row + low)
                                  : LoadFirst(kFloats, row + low, size - low),
                              hn::IndicesFromVec(kFloats, lanes));
}

// The `count` outputs from `i` on, of a contiguous row with one channel.
HWY_INLINE Vec SampleLanes(const Taps& taps, const float* from, int64_t i,
                           int64_t count) {
  if (taps.count == 1) return Pick(from, taps.inputs, taps.index + i, count);
  Vec sum = hn::Zero(kFloats);
  for (int64_t t = 0; t < taps.count; ++t, i += taps.outputs) {
    sum = hn::MulAdd(Pick(from, taps.inputs, taps.index + i, count),
                     LoadFirst(kFloats, taps.weight + i, count), sum);
  }
  return sum;
}

}  // namespace

void SampleRowOnTarget(const Taps taps, int64_t channels, const float* from,
                       int64_t from_pitch, float* to, int64_t to_pitch) {
  const int64_t outputs = taps.outputs;
  if (from_pitch == 1 && to_pitch == 1) {
    int64_t i = 0;
    for (; i + kLanes <= outputs; i += kLanes) {
      hn::StoreU(SampleLanes(taps, from, i, kLanes), kFloats, to + i);
    }
    if (i < outputs) {
      StoreFirst(SampleLanes(taps, from, i, outputs - i), kFloats, to + i,
                 outputs - i);
    }
    return;
  }
  for (int64_t i = 0; i < outputs; ++i, to += to_pitch) {
    const auto pixel = [=](int64_t t) {
      return from + taps.index[t * outputs + i] * from_pitch;
    };
    const auto weight = [=](int64_t t) { return taps.weight[t * outputs + i]; };
    if (taps.count == 1) {
      ForEachVector(channels, to, [only = pixel(0)](auto load) HWY_ATTR {
        return load(only);
      });
    } else {
      WeightedSum(taps.count, pixel, weight, channels, to);
    }
  }
}

void BlendRowsOnTarget(const float* const* rows, const float* weights,
                       int64_t count, int64_t pixels, int64_t channels,
                       float* to, int64_t to_pitch) {
  if (to_pitch == channels) {
    channels *= pixels;
    pixels = 1;
  }
  for (int64_t i = 0; i < pixels; ++i) {
    WeightedSum(
        count, [=](int64_t t) { return rows[t] + i * channels; },
        [=](int64_t t) { return weights[t]; }, channels, to + i * to_pitch);
  }
}

void StreamBlendedRowsOnTarget(const float* const* rows, const float* weights,
                               int64_t count, int64_t length, float* to) {
  WeightedSum</*kStream=*/true>(
      count, [=](int64_t t) { return rows[t]; },
      [=](int64_t t) { return weights[t]; }, length, to);
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void SampleRow(const Taps& taps, int64_t channels, const float* from,
               int64_t from_pitch, float* to, int64_t to_pitch) {
  TARN_DISPATCH(SampleRowOnTarget)(taps, channels, from, from_pitch, to,
                                   to_pitch);
}

void BlendRows(const float* const* rows, const float* weights, int64_t count,
               int64_t pixels, int64_t channels, float* to, int64_t to_pitch) {
  TARN_DISPATCH(BlendRowsOnTarget)(rows, weights, count, pixels, channels, to,
                                   to_pitch);
}

void StreamBlendedRows(const float* const* rows, const float* weights,
                       int64_t count, int64_t length, float* to) {
  TARN_DISPATCH(StreamBlendedRowsOnTarget)(rows, weights, count, length, to);
}

void FinishStreaming() { hwy::FlushStream(); }

}  // namespace tarn::simd
#endif  // HWY_ONCE
