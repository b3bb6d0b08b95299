#include "ops/simd/normalization/softmax.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/normalization/softmax.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/reduction/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// May lose a NaN, which reaches the sum anyway.
struct Peaking : Maximizing {
  HWY_INLINE Vec Join(Vec a, Vec b) const { return hn::Max(a, b); }
  HWY_INLINE Vec Add(Vec total, Vec x) const { return hn::Max(total, x); }
};

struct SummingWeights : Summing {
  HWY_INLINE Vec Add(Vec total, Vec x) const {
    return hn::Add(total, SoftmaxWeight(x, peak));
  }
  Vec peak;
};

HWY_INLINE Vec PeakOfRow(const float* x, int64_t length) {
  return hn::MaxOfLanes(kFloats, FoldIntoLanes(Peaking{}, x, length));
}

// Each pass over a row waits for the last one's result. Taking several rows
// through a pass together gives the processor something to do meanwhile.
constexpr int64_t kRowsTogether = 8;

void SoftmaxOfRows(const float* x, float* y, int64_t rows, int64_t length) {
  const int64_t whole = length / kLanes * kLanes;
  const int64_t rest = length - whole;
  Vec peaks[kRowsTogether];
  for (int64_t r = 0; r < rows; ++r) {
    peaks[r] = PeakOfRow(x + r * length, length);
  }

  // The ends of the rows wait here: a load that meets a partial store stalls.
  Vec ends[kRowsTogether];
  Vec sums[kRowsTogether];
  for (int64_t r = 0; r < rows; ++r) {
    const float* from = x + r * length;
    const Vec peak = peaks[r];
    Vec sum = Splat(0);
    if (rest > 0) {
      sum = hn::IfThenElseZero(
          hn::FirstN(kFloats, rest),
          SoftmaxWeight(LoadFirst(kFloats, from + whole, rest), peak));
    }
    ends[r] = sum;
    for (int64_t i = 0; i < whole; i += kLanes) {
      const Vec weight = SoftmaxWeight(hn::LoadU(kFloats, from + i), peak);
      hn::StoreU(weight, kFloats, y + r * length + i);
      sum = hn::Add(sum, weight);
    }
    sums[r] = sum;
  }

  Vec factors[kRowsTogether];
  for (int64_t r = 0; r < rows; ++r) {
    factors[r] = hn::Div(Splat(1), hn::SumOfLanes(kFloats, sums[r]));
  }
  for (int64_t r = 0; r < rows; ++r) {
    float* to = y + r * length;
    const Vec factor = factors[r];
    for (int64_t i = 0; i < whole; i += kLanes) {
      hn::StoreU(hn::Mul(hn::LoadU(kFloats, to + i), factor), kFloats, to + i);
    }
  }
  for (int64_t r = 0; r < rows && rest > 0; ++r) {
    StoreFirst(hn::Mul(ends[r], factors[r]), kFloats, y + r * length + whole,
               rest);
  }
}

void LogSoftmaxOfRow(const float* x, float* y, int64_t length) {
  const Vec peak = PeakOfRow(x, length);
  const Vec log_sum = Log(hn::SumOfLanes(
      kFloats, FoldIntoLanes(SummingWeights{{}, peak}, x, length)));
  for (int64_t i = 0; i < length; i += kLanes) {
    StoreUpTo(hn::Sub(hn::Sub(LoadUpTo(x + i, length - i), peak), log_sum),
              y + i, length - i);
  }
}

// Of a vector's worth of the `columns` that remain.
void SoftmaxOfColumns(const LineBlock& lines, bool logarithm, const float* x,
                      float* y, int64_t columns) {
  const int64_t end = lines.length * lines.step;
  const Vec peak = FoldDown(Peaking{}, x, lines.step, lines.length, columns);
  const Vec sum =
      FoldDown(SummingWeights{{}, peak}, x, lines.step, lines.length, columns);
  const Vec norm = logarithm ? Log(sum) : hn::Div(Splat(1), sum);
  for (int64_t i = 0; i < end; i += lines.step) {
    const Vec value = LoadUpTo(x + i, columns);
    StoreUpTo(logarithm ? hn::Sub(hn::Sub(value, peak), norm)
                        : hn::Mul(SoftmaxWeight(value, peak), norm),
              y + i, columns);
  }
}

}  // namespace

void SoftmaxOfLines(const LineBlock& lines, bool logarithm, const float* x,
                    float* y) {
  if (lines.step != 1) {
    for (int64_t i = 0; i < lines.count; i += kLanes) {
      SoftmaxOfColumns(lines, logarithm, x + i, y + i, lines.count - i);
    }
    return;
  }
  const int64_t together = logarithm ? 1 : kRowsTogether;
  for (int64_t row = 0; row < lines.count; row += together) {
    const int64_t start = row * lines.length;
    if (logarithm) {
      LogSoftmaxOfRow(x + start, y + start, lines.length);
    } else {
      SoftmaxOfRows(x + start, y + start, std::min(together, lines.count - row),
                    lines.length);
    }
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void Softmax(const LineBlock& lines, bool logarithm, const float* x, float* y) {
  TARN_DISPATCH(SoftmaxOfLines)(lines, logarithm, x, y);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
