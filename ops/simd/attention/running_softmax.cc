#include "ops/simd/attention/running_softmax.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/attention/running_softmax.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/math/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<Floats> kIndices;
constexpr int64_t kKeysAtOnce = 32;

HWY_INLINE Vec Capped(const ScoreRule& rule, Vec x) {
  if (rule.softcap <= 0) return x;
  return hn::Mul(Splat(rule.softcap), Tanh(hn::Div(x, Splat(rule.softcap))));
}

HWY_INLINE Vec Hidden(hn::Mask<decltype(kIndices)> where, Vec x) {
  return hn::IfThenElse(hn::RebindMask(kFloats, where), Splat(-kInfinity), x);
}

HWY_INLINE Vec HiddenWhereZero(hn::Vec<hn::Rebind<uint8_t, Floats>> flags,
                               Vec x) {
  return Hidden(hn::Eq(hn::PromoteTo(kIndices, flags), hn::Zero(kIndices)), x);
}

// Of `count` keys, whose entries of the mask are `step` apart: 1, or 0.
HWY_INLINE Vec Masked(const ScoreRule& rule, const std::byte* mask, int64_t key,
                      int64_t step, int64_t count, Vec x) {
  if (rule.mask_is_bool) {
    const hn::Rebind<uint8_t, Floats> bytes;
    const auto* flags = reinterpret_cast<const uint8_t*>(mask) + key * step;
    return HiddenWhereZero(
        step == 0 ? hn::Set(bytes, *flags) : LoadFirst(bytes, flags, count), x);
  }
  const auto* addends = reinterpret_cast<const float*>(mask) + key * step;
  return hn::Add(
      x, step == 0 ? Splat(*addends) : LoadFirst(kFloats, addends, count));
}

HWY_INLINE float Dot(const float* a, const float* b, int64_t length) {
  Vec sum = Splat(0);
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes)
    sum = hn::MulAdd(hn::LoadU(kFloats, a + i), hn::LoadU(kFloats, b + i), sum);
  if (i < length) {
    sum = hn::MulAdd(LoadFirst(kFloats, a + i, length - i),
                     LoadFirst(kFloats, b + i, length - i), sum);
  }
  return hn::ReduceSum(kFloats, sum);
}

HWY_INLINE void PrefetchRow(const float* row, int64_t length) {
  constexpr int64_t kFloatsPerLine = 16;
  for (int64_t i = 0; i < length; i += kFloatsPerLine)
    __builtin_prefetch(row + i, 0, 2);
}

// sums = sums * decay + the weighted values, in `kVectors` of their features.
// The last vector has `lanes` of them.
template <int kVectors>
HWY_INLINE void AddValues(const float* weights, int64_t keys,
                          const float* values, int64_t stride, Vec decay,
                          int64_t lanes, float* sums) {
  const auto load = [lanes](const float* row, int v) HWY_ATTR {
    return kVectors > 1 ? hn::LoadU(kFloats, row + v * kLanes)
                        : LoadFirst(kFloats, row, lanes);
  };
  Vec totals[kVectors];
  TARN_UNROLL
  for (int v = 0; v < kVectors; ++v) totals[v] = hn::Mul(load(sums, v), decay);
  for (int64_t key = 0; key < keys; ++key, values += stride) {
    TARN_UNROLL
    for (int v = 0; v < kVectors; ++v)
      totals[v] = hn::MulAdd(Splat(weights[key]), load(values, v), totals[v]);
  }
  TARN_UNROLL
  for (int v = 0; v < kVectors; ++v)
    StoreFirst(totals[v], kFloats, sums + v * kLanes, lanes);
}

// Takes a query through the products of `keys` keys from `first` on.
HWY_INLINE void TakeProducts(const KeysAndValues& head, const ScoreRule& rule,
                             int64_t mask_step, int64_t first, int64_t keys,
                             float* scores, LoneQuery& query) {
  Vec peak = Splat(query.peak);
  for (int64_t i = 0; i < keys; i += kLanes) {
    const int64_t count = std::min<int64_t>(kLanes, keys - i);
    Vec x = Capped(rule, hn::Load(kFloats, scores + i));
    if (query.mask != nullptr)
      x = Masked(rule, query.mask, first + i, mask_step, count, x);
    x = hn::IfThenElse(hn::FirstN(kFloats, count), x, Splat(-kInfinity));
    hn::Store(x, kFloats, scores + i);
    peak = hn::Max(x, peak);
  }
  peak = hn::MaxOfLanes(kFloats, peak);
  const Vec decay = SoftmaxWeight(Splat(query.peak), peak);
  Vec total = Splat(0);
  for (int64_t i = 0; i < keys; i += kLanes) {
    const Vec weight = SoftmaxWeight(hn::Load(kFloats, scores + i), peak);
    hn::Store(weight, kFloats, scores + i);
    total = hn::Add(total, weight);
  }
  query.peak = hn::GetLane(peak);
  query.total =
      query.total * hn::GetLane(decay) + hn::ReduceSum(kFloats, total);

  constexpr int kAtOnce = 4;
  const float* values = head.values + first * head.value_stride;
  int64_t e = 0;
  for (; e + kAtOnce * kLanes <= head.width; e += kAtOnce * kLanes)
    AddValues<kAtOnce>(scores, keys, values + e, head.value_stride, decay,
                       kLanes, query.output + e);
  for (; e < head.width; e += kLanes) {
    AddValues<1>(scores, keys, values + e, head.value_stride, decay,
                 std::min<int64_t>(kLanes, head.width - e), query.output + e);
  }
}

// Applies the rule to one vector of columns, and gives their peaks.
HWY_INLINE Vec FinishScores(const ScoreRule& rule, const ScoreBlock& block,
                            int64_t width, int64_t column, Vec peak) {
  float* at = block.scores + column;
  if (rule.softcap <= 0 && block.mask == nullptr && block.begins == nullptr) {
    // Two chains, as a maximum takes several cycles.
    Vec other = peak;
    for (int64_t key = 0; key < block.keys; ++key, at += width) {
      peak = hn::Max(hn::Load(kFloats, at), peak);
      std::swap(peak, other);
    }
    return hn::Max(peak, other);
  }
  for (int32_t key = 0; key < block.keys; ++key, at += width) {
    Vec x = Capped(rule, hn::Load(kFloats, at));
    if (block.mask != nullptr)
      x = Masked(rule, block.mask, key * width + column, 1, kLanes, x);
    if (block.begins != nullptr) {
      const auto row = hn::Set(kIndices, key);
      x = Hidden(hn::Or(hn::Lt(row, hn::LoadU(kIndices, block.begins + column)),
                        hn::Ge(row, hn::LoadU(kIndices, block.ends + column))),
                 x);
    }
    hn::Store(x, kFloats, at);
    peak = hn::Max(x, peak);
  }
  return peak;
}

void ScaleSums(const QueryColumns& queries, int64_t column, Vec factor) {
  float* at = queries.sums + column;
  for (int64_t e = 0; e < queries.features; ++e, at += queries.width)
    hn::Store(hn::Mul(hn::Load(kFloats, at), factor), kFloats, at);
}

}  // namespace

void AttendLoneQueries(const KeysAndValues& head, const ScoreRule& rule,
                       float scale, int64_t mask_step, int64_t begin,
                       int64_t end, LoneQuery* queries, int64_t count) {
  for (int64_t q = 0; q < count; ++q)
    std::fill_n(queries[q].output, head.width, 0.0F);
  HWY_ALIGN float scores[kKeysAtOnce] = {};
  for (int64_t first = begin; first < end; first += kKeysAtOnce) {
    const int64_t keys = std::min(kKeysAtOnce, end - first);
    // The queries share out the fetching of the next block.
    int64_t ahead = first + kKeysAtOnce;
    for (int64_t q = 0, turn = 0; q < count; ++q) {
      for (int64_t i = 0; i < keys; ++i) {
        if (++turn == count && ahead < end) {
          PrefetchRow(head.keys + ahead * head.key_stride, head.depth);
          PrefetchRow(head.values + ahead++ * head.value_stride, head.width);
          turn = 0;
        }
        scores[i] =
            scale * Dot(queries[q].query,
                        head.keys + (first + i) * head.key_stride, head.depth);
      }
      TakeProducts(head, rule, mask_step, first, keys, scores, queries[q]);
    }
  }
  for (int64_t q = 0; q < count; ++q) {
    const Vec factor = Splat(1 / queries[q].total);
    for (int64_t e = 0; e < head.width; e += kLanes) {
      const int64_t lanes = std::min<int64_t>(kLanes, head.width - e);
      float* at = queries[q].output + e;
      StoreFirst(hn::Mul(LoadFirst(kFloats, at, lanes), factor), kFloats, at,
                 lanes);
    }
  }
}

void WeighColumns(const ScoreRule& rule, const ScoreBlock& block,
                  const QueryColumns& queries) {
  const int64_t width = queries.width;
  const int64_t keys = block.keys;
  for (int64_t column = 0; column < width; column += kLanes) {
    const Vec earlier = hn::Load(kFloats, queries.peaks + column);
    const Vec peak = FinishScores(rule, block, width, column, earlier);
    const Vec decay = SoftmaxWeight(earlier, peak);
    Vec total = Splat(0);
    float* at = block.scores + column;
#pragma GCC unroll 2
    for (int64_t key = 0; key < keys; ++key, at += width) {
      const Vec weight = SoftmaxWeight(hn::Load(kFloats, at), peak);
      hn::Store(weight, kFloats, at);
      total = hn::Add(total, weight);
    }
    float* totals = queries.totals + column;
    hn::Store(hn::MulAdd(hn::Load(kFloats, totals), decay, total), kFloats,
              totals);
    hn::Store(peak, kFloats, queries.peaks + column);
    ScaleSums(queries, column, decay);
  }
}

void NormalizeColumns(const QueryColumns& queries) {
  for (int64_t column = 0; column < queries.width; column += kLanes) {
    ScaleSums(queries, column,
              hn::Div(Splat(1), hn::Load(kFloats, queries.totals + column)));
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void AttendOneByOne(const KeysAndValues& head, const ScoreRule& rule,
                    float scale, int64_t mask_step, int64_t begin, int64_t end,
                    LoneQuery* queries, int64_t count) {
  TARN_DISPATCH(AttendLoneQueries)(head, rule, scale, mask_step, begin, end,
                                   queries, count);
}

void WeighScores(const ScoreRule& rule, const ScoreBlock& block,
                 const QueryColumns& queries) {
  TARN_DISPATCH(WeighColumns)(rule, block, queries);
}

void NormalizeSums(const QueryColumns& queries) {
  TARN_DISPATCH(NormalizeColumns)(queries);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
