#include "ops/simd/normalization/standardize.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/normalization/standardize.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/reduction/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// Long lines are summed in pieces, so that small terms are not lost in a large
// total. A piece has this many vectors.
constexpr int64_t kPiece = 256;

// The mean of what `folder` sums over a row, in every lane.
template <class Folder>
HWY_INLINE Vec MeanOfRow(const Folder& folder, const float* x, int64_t length) {
  Vec sum = Splat(0);
  for (int64_t i = 0; i < length; i += kPiece * kLanes) {
    sum = hn::Add(sum, FoldIntoLanes(folder, x + i,
                                     std::min(kPiece * kLanes, length - i)));
  }
  return hn::Mul(hn::SumOfLanes(kFloats, sum),
                 Splat(1 / static_cast<float>(length)));
}

// The same of a vector's worth of `columns`, each in its lane.
template <class Folder>
HWY_INLINE Vec MeanOfColumns(const Folder& folder, const LineBlock& lines,
                             const float* x, int64_t columns) {
  Vec sum = Splat(0);
  for (int64_t i = 0; i < lines.length; i += kPiece) {
    sum = hn::Add(sum, FoldDown(folder, x + i * lines.step, lines.step,
                                std::min(kPiece, lines.length - i), columns));
  }
  return hn::Mul(sum, Splat(1 / static_cast<float>(lines.length)));
}

HWY_INLINE Vec InverseDeviation(Vec variance, float epsilon) {
  return hn::Div(Splat(1), hn::Sqrt(hn::Add(variance, Splat(epsilon))));
}

HWY_INLINE void WriteRow(Standardization how, Vec mean, Vec factor,
                         const float* x, float* y, int64_t length) {
  const auto write = [&](int64_t i, int64_t count) HWY_ATTR {
    const Vec value = hn::Mul(hn::Sub(LoadUpTo(x + i, count), mean), factor);
    const Vec scale = how.scale ? LoadUpTo(how.scale + i, count) : Splat(1);
    const Vec bias = how.bias ? LoadUpTo(how.bias + i, count) : Splat(0);
    StoreUpTo(hn::MulAdd(value, scale, bias), y + i, count);
  };
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes) write(i, kLanes);
  if (i < length) write(i, length - i);
}

// Each pass over a row waits for the last one's sum. Taking several rows
// through a pass together gives the processor something to do meanwhile.
HWY_FLATTEN void StandardizeRows(const Standardization& how, const float* x,
                                 float* y, int64_t rows, int64_t length) {
  constexpr int64_t kTogether = 4;
  Vec means[kTogether];
  Vec factors[kTogether];
  for (int64_t first = 0; first < rows; first += kTogether) {
    const int64_t count = std::min(kTogether, rows - first);
    const float* from = x + first * length;
    for (int64_t r = 0; r < count; ++r) {
      means[r] = how.subtracts_mean
                     ? MeanOfRow(Summing{}, from + r * length, length)
                     : Splat(0);
    }
    for (int64_t r = 0; r < count; ++r) {
      factors[r] = InverseDeviation(
          MeanOfRow(SummingSquares{{}, means[r]}, from + r * length, length),
          how.epsilon);
    }
    for (int64_t r = 0; r < count; ++r) {
      WriteRow(how, means[r], factors[r], from + r * length,
               y + (first + r) * length, length);
    }
  }
}

void StandardizeColumns(const LineBlock& lines, const Standardization& how,
                        const float* x, float* y, int64_t columns) {
  const Vec mean = how.subtracts_mean
                       ? MeanOfColumns(Summing{}, lines, x, columns)
                       : Splat(0);
  const Vec factor = InverseDeviation(
      MeanOfColumns(SummingSquares{{}, mean}, lines, x, columns), how.epsilon);
  for (int64_t i = 0; i < lines.length; ++i) {
    const Vec value = LoadUpTo(x + i * lines.step, columns);
    StoreUpTo(hn::MulAdd(hn::Mul(hn::Sub(value, mean), factor),
                         Splat(how.scale ? how.scale[i] : 1),
                         Splat(how.bias ? how.bias[i] : 0)),
              y + i * lines.step, columns);
  }
}

}  // namespace

void MomentsOfLines(const LineBlock& lines, const float* x, float* means,
                    float* variances) {
  if (lines.step == 1) {
    for (int64_t i = 0; i < lines.count; ++i, x += lines.length) {
      const Vec mean = MeanOfRow(Summing{}, x, lines.length);
      means[i] = hn::GetLane(mean);
      variances[i] =
          hn::GetLane(MeanOfRow(SummingSquares{{}, mean}, x, lines.length));
    }
    return;
  }
  for (int64_t i = 0; i < lines.count; i += kLanes) {
    const int64_t columns = lines.count - i;
    const Vec mean = MeanOfColumns(Summing{}, lines, x + i, columns);
    StoreUpTo(mean, means + i, columns);
    StoreUpTo(MeanOfColumns(SummingSquares{{}, mean}, lines, x + i, columns),
              variances + i, columns);
  }
}

void StandardizeLines(const LineBlock& lines, const Standardization& how,
                      const float* x, float* y) {
  if (lines.step == 1) {
    return StandardizeRows(how, x, y, lines.count, lines.length);
  }
  for (int64_t i = 0; i < lines.count; i += kLanes) {
    StandardizeColumns(lines, how, x + i, y + i, lines.count - i);
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void Moments(const LineBlock& lines, const float* x, float* means,
             float* variances) {
  TARN_DISPATCH(MomentsOfLines)(lines, x, means, variances);
}

void Standardize(const LineBlock& lines, const Standardization& how,
                 const float* x, float* y) {
  TARN_DISPATCH(StandardizeLines)(lines, how, x, y);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
