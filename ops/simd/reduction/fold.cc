#include "ops/simd/reduction/fold.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/reduction/fold.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/reduction/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

template <class Folder>
void FoldEachColumn(const Folder& folder, const float* x, int64_t pitch,
                    int64_t rows, int64_t columns, float* results) {
  for (int64_t i = 0; i < columns; i += kLanes) {
    StoreUpTo(FoldDown(folder, x + i, pitch, rows, columns - i), results + i,
              columns - i);
  }
}

float Total(Vec lanes) { return hn::GetLane(hn::SumOfLanes(kFloats, lanes)); }

float Largest(Vec lanes) {
  return hn::AllFalse(kFloats, hn::IsNaN(lanes))
             ? hn::GetLane(hn::MaxOfLanes(kFloats, lanes))
             : std::numeric_limits<float>::quiet_NaN();
}

}  // namespace

float FoldRow(Fold fold, const float* row, int64_t count) {
  switch (fold) {
    case Fold::kSum:
      return Total(FoldIntoLanes(Summing{}, row, count));
    case Fold::kSumSquares:
      return Total(FoldIntoLanes(SummingSquares{{}, Splat(0)}, row, count));
    case Fold::kSumMagnitudes:
      return Total(FoldIntoLanes(SummingMagnitudes{}, row, count));
    case Fold::kMax:
      return Largest(FoldIntoLanes(Maximizing{}, row, count));
    case Fold::kMin:
      break;
  }
  return -Largest(hn::Neg(FoldIntoLanes(Minimizing{}, row, count)));
}

void FoldColumns(Fold fold, const float* x, int64_t pitch, int64_t rows,
                 int64_t columns, float* results) {
  switch (fold) {
    case Fold::kSum:
      return FoldEachColumn(Summing{}, x, pitch, rows, columns, results);
    case Fold::kSumSquares:
      return FoldEachColumn(SummingSquares{{}, Splat(0)}, x, pitch, rows,
                            columns, results);
    case Fold::kSumMagnitudes:
      return FoldEachColumn(SummingMagnitudes{}, x, pitch, rows, columns,
                            results);
    case Fold::kMax:
      return FoldEachColumn(Maximizing{}, x, pitch, rows, columns, results);
    case Fold::kMin:
      return FoldEachColumn(Minimizing{}, x, pitch, rows, columns, results);
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

float FoldRow(Fold fold, const float* row, int64_t count) {
  return TARN_DISPATCH(FoldRow)(fold, row, count);
}

void FoldColumns(Fold fold, const float* x, int64_t pitch, int64_t rows,
                 int64_t columns, float* results) {
  TARN_DISPATCH(FoldColumns)(fold, x, pitch, rows, columns, results);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
