#include "ops/reduction/reduce_loops.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include "absl/container/inlined_vector.h"
#include "engine/base/arithmetic.h"
#include "engine/tensor/layout.h"
#include "ops/elementwise/widen.h"
#include "ops/reduction/lines.h"
#include "ops/simd/reduction/fold.h"

namespace tarn {
namespace {

using enum Reduce::Mode;

// A vector lane folds about this many floats before its result goes into a
// double, so that the error does not grow with the tensor.
constexpr int64_t kFoldDepth = 256;

struct Axis {
  int64_t size = 1;
  int64_t stride = 0;
  int64_t output_stride = 0;
};

// From the innermost out, and never empty.
using Axes = absl::InlinedVector<Axis, kMaxRank>;

struct Job {
  Reduce::Mode mode;
  const TensorView& x;
  const TensorView& output;
  Axes kept = {};
  Axes folded = {};
  int64_t count = 1;  // Elements for each result.
};

void Append(const Axis& axis, Axes& axes) {
  if (!axes.empty()) {
    Axis& inner = axes.back();
    if (axis.stride == inner.stride * inner.size &&
        axis.output_stride == inner.output_stride * inner.size) {
      inner.size *= axis.size;
      return;
    }
  }
  axes.push_back(axis);
}

void SortAxes(DimsView reduced, Job& job) {
  const TensorView& x = job.x;
  const Dims order = AxisOrder(x.dims, x.strides);
  for (auto index = order.rbegin(); index != order.rend(); ++index) {
    Axis axis{x.dims[*index], x.strides[*index]};
    if (axis.size == 1) continue;
    const auto place = std::lower_bound(reduced.begin(), reduced.end(), *index);
    if (place != reduced.end() && *place == *index) {
      job.count *= axis.size;
      Append(axis, job.folded);
    } else {
      const int64_t dropped =
          job.output.rank() == x.rank() ? 0 : place - reduced.begin();
      axis.output_stride = job.output.strides[*index - dropped];
      Append(axis, job.kept);
    }
  }
  if (job.kept.empty()) job.kept.emplace_back();
  if (job.folded.empty()) job.folded.emplace_back();
}

// Where the `index`th run along the innermost of `axes` starts.
int64_t RunOffset(const Axes& axes, int64_t index, int64_t Axis::* stride) {
  int64_t offset = 0;
  for (size_t i = 1; i < axes.size(); ++i) {
    offset += index % axes[i].size * axes[i].*stride;
    index /= axes[i].size;
  }
  return offset;
}

std::optional<simd::Fold> VectorFold(Reduce::Mode mode) {
  switch (mode) {
    case kSum:
    case kMean:
    case kLogSum:
      return simd::Fold::kSum;
    case kSumSquares:
    case kL2:
      return simd::Fold::kSumSquares;
    case kL1:
      return simd::Fold::kSumMagnitudes;
    case kMax:
      return simd::Fold::kMax;
    case kMin:
      return simd::Fold::kMin;
    case kProduct:
    case kLogSumExp:
      break;
  }
  return std::nullopt;
}

template <class Wide>
Wide ResultOfNothing(Reduce::Mode mode, DType dtype) {
  if (mode == kProduct) return 1;
  if (mode != kMax && mode != kMin && mode != kLogSumExp) return 0;
  const double bound = (mode == kMin ? 1 : -1) * HUGE_VAL;
  if (dtype == DType::kBool) return mode == kMin;
  return VisitDType(
      dtype, [&]<class T>(T) { return Convert<Wide>(Convert<T>(bound)); });
}

// Joins two partial results. Integers wrap around.
template <class Wide>
Wide Join(Reduce::Mode mode, Wide a, Wide b) {
  using Ring = std::conditional_t<std::is_integral_v<Wide>, uint64_t, Wide>;
  switch (mode) {
    case kMax:
      return b > a || std::isnan(b) ? b : a;
    case kMin:
      return b < a || std::isnan(b) ? b : a;
    case kProduct:
      return static_cast<Ring>(a) * static_cast<Ring>(b);
    case kLogSumExp: {
      const auto high = static_cast<double>(Join(kMax, a, b));
      const auto low = static_cast<double>(std::min(a, b));
      return Convert<Wide>(
          std::isinf(high) ? high : high + std::log1p(std::exp(low - high)));
    }
    default:
      return static_cast<Ring>(a) + static_cast<Ring>(b);
  }
}

// The partial result of one element.
template <class Wide>
Wide Term(Reduce::Mode mode, Wide x) {
  if (mode == kSumSquares || mode == kL2) return Join(kProduct, x, x);
  if constexpr (std::is_signed_v<Wide>) {
    if (mode == kL1 && x < 0) return Join<Wide>(kProduct, x, -1);
  }
  return x;
}

template <class Wide>
Wide Finish(const Job& job, Wide total) {
  if (job.mode == kL2) return Convert<Wide>(std::sqrt(total));
  if (job.mode == kLogSum) return Convert<Wide>(std::log(total));
  if (job.mode != kMean || (std::is_integral_v<Wide> && job.count == 0)) {
    return total;
  }
  return total / static_cast<Wide>(job.count);
}

// Folds one run into each of `width` totals, whose elements start at `first`.
template <class Wide>
void FoldWidened(const Job& job, int64_t first, int64_t width, Wide* totals) {
  const Axis& run = job.folded[0];
  Wide piece[kWidePiece];
  for (int64_t column = 0; column < width; ++column) {
    const int64_t start = first + column * job.kept[0].stride;
    for (int64_t i = 0; i < run.size; i += kWidePiece) {
      const int64_t count = std::min(kWidePiece, run.size - i);
      Widen(
          {job.x.dtype, job.x.data, start + i * run.stride, run.stride, count},
          piece);
      for (int64_t j = 0; j < count; ++j) {
        totals[column] =
            Join(job.mode, totals[column], Term(job.mode, piece[j]));
      }
    }
  }
}

// The same in vectors, if the type, the mode and the layout allow.
bool FoldVectors(const Job& job, int64_t first, int64_t width, double* totals) {
  const std::optional<simd::Fold> fold = VectorFold(job.mode);
  if (!fold || job.x.dtype != DType::kF32) return false;
  const Axis& run = job.folded[0];
  const float* x = job.x.as<float>() + first;
  if (run.stride == 1) {
    constexpr int64_t kPiece = 16 * kFoldDepth;
    for (int64_t column = 0; column < width; ++column) {
      const float* row = x + column * job.kept[0].stride;
      for (int64_t i = 0; i < run.size; i += kPiece) {
        totals[column] = Join<double>(
            job.mode, totals[column],
            simd::FoldRow(*fold, row + i, std::min(kPiece, run.size - i)));
      }
    }
    return true;
  }
  if (job.kept[0].stride != 1) return false;
  float partial[kWidePiece];
  for (int64_t i = 0; i < run.size; i += kFoldDepth) {
    simd::FoldColumns(*fold, x + i * run.stride, run.stride,
                      std::min(kFoldDepth, run.size - i), width, partial);
    for (int64_t column = 0; column < width; ++column) {
      totals[column] = Join<double>(job.mode, totals[column], partial[column]);
    }
  }
  return true;
}

// A fold down a few rows needs no doubles, and goes straight to the output. It
// would otherwise spend more on each result than on its elements.
bool FoldShallow(const Job& job, int64_t row, int64_t column, int64_t width) {
  const std::optional<simd::Fold> fold = VectorFold(job.mode);
  const Axis& run = job.folded[0];
  const Axis& across = job.kept[0];
  if (!fold || job.mode == kL2 || job.mode == kLogSum ||
      job.x.dtype != DType::kF32 || job.folded.size() > 1 || run.size == 0 ||
      run.size > kFoldDepth || across.stride != 1 ||
      across.output_stride != 1) {
    return false;
  }
  const float* x = job.x.as<float>() + RunOffset(job.kept, row, &Axis::stride);
  float* y = job.output.as<float>() +
             RunOffset(job.kept, row, &Axis::output_stride) + column;
  simd::FoldColumns(*fold, x + column, run.stride, run.size, width, y);
  if (job.mode == kMean) {
    for (int64_t i = 0; i < width; ++i) y[i] /= static_cast<float>(run.size);
  }
  return true;
}

// Makes `width` results that are neighbours along the innermost kept axis.
template <class Wide>
void ReducePiece(const Job& job, int64_t row, int64_t column, int64_t width) {
  const Axis& across = job.kept[0];
  Wide totals[kWidePiece];
  std::fill_n(totals, width, ResultOfNothing<Wide>(job.mode, job.x.dtype));
  const int64_t origin =
      RunOffset(job.kept, row, &Axis::stride) + column * across.stride;
  for (int64_t run = 0; run * job.folded[0].size < job.count; ++run) {
    const int64_t first = origin + RunOffset(job.folded, run, &Axis::stride);
    if constexpr (std::is_same_v<Wide, double>) {
      if (FoldVectors(job, first, width, totals)) continue;
    }
    FoldWidened(job, first, width, totals);
  }
  for (int64_t i = 0; i < width; ++i) totals[i] = Finish(job, totals[i]);
  Narrow(totals, {job.output.dtype, job.output.data,
                  RunOffset(job.kept, row, &Axis::output_stride) +
                      column * across.output_stride,
                  across.output_stride, width});
}

}  // namespace

void RunReduce(Reduce::Mode mode, DimsView reduced, const TensorView& x,
               const TensorView& output, const ThreadPool& threads) {
  Job job{mode, x, output};
  SortAxes(reduced, job);
  const int64_t width = job.kept[0].size;
  // Threads that share rows get whole cache lines of them.
  const int64_t grain =
      RoundUp(LinesPerTask(job.count), job.kept[0].stride == 1 ? 64 : 1);
  threads.ParallelForRanges(
      output.size(), grain, [&](int64_t begin, int64_t end, int /*worker*/) {
        while (begin < end) {
          const int64_t column = begin % width;
          const int64_t count =
              std::min({kWidePiece, width - column, end - begin});
          const int64_t row = begin / width;
          begin += count;
          if (FoldShallow(job, row, column, count)) continue;
          // Logarithms of integers are rounded once, at the end.
          VisitWideType(mode == kLogSumExp ? DType::kF64 : x.dtype,
                        [&]<class Wide>(Wide) {
                          ReducePiece<Wide>(job, row, column, count);
                        });
        }
      });
}

}  // namespace tarn
