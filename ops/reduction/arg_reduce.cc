#include "ops/reduction/arg_reduce.h"

#include <algorithm>
#include <cmath>

#include "engine/base/status.h"
#include "ops/elementwise/widen.h"
#include "ops/reduction/lines.h"
#include "ops/simd/reduction/fold.h"

namespace tarn {
namespace {

template <class Wide>
int64_t FindInLine(const ArgReduce& op, const TensorView& x, const Lines& lines,
                   int64_t line) {
  // Whether `a` beats `b` outright.
  const auto beats = [&](Wide a, Wide b) {
    if (std::isnan(a) || std::isnan(b)) return !std::isnan(b);
    return op.mode == ArgReduce::Mode::kMax ? a > b : a < b;
  };
  Wide piece[kWidePiece];
  Wide best = 0;
  int64_t index = 0;
  for (int64_t begin = 0; begin < lines.length; begin += kWidePiece) {
    const int64_t count = std::min(kWidePiece, lines.length - begin);
    Widen({x.dtype, x.data, lines.Start(line) + begin * lines.inner,
           lines.inner, count},
          piece);
    if (begin == 0) best = piece[0];
    for (int64_t i = 0; i < count; ++i) {
      if (op.last_of_ties ? !beats(best, piece[i]) : beats(piece[i], best)) {
        best = piece[i];
        index = begin + i;
      }
    }
  }
  return index;
}

// Vectors find each line's extreme, which leaves a search for its place.
void FindInFloats(const ArgReduce& op, const float* x, const Lines& lines,
                  int64_t count, int64_t* indices) {
  const simd::Fold fold =
      op.mode == ArgReduce::Mode::kMax ? simd::Fold::kMax : simd::Fold::kMin;
  const bool in_rows = lines.inner == 1;
  float extremes[Lines::kMaxColumns];
  if (!in_rows) {
    simd::FoldColumns(fold, x, lines.inner, lines.length, count, extremes);
  }
  for (int64_t i = 0; i < count; ++i) {
    const float* line = x + (in_rows ? i * lines.length : i);
    const float extreme =
        in_rows ? simd::FoldRow(fold, line, lines.length) : extremes[i];
    const int64_t direction = op.last_of_ties ? -1 : 1;
    int64_t index = op.last_of_ties ? lines.length - 1 : 0;
    while (line[index * lines.inner] != extreme &&
           !std::isnan(line[index * lines.inner])) {
      index += direction;
    }
    indices[i] = index;
  }
}

}  // namespace

absl::StatusOr<Inferred> ArgReduce::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  TensorDesc output{DType::kI64, inputs[0].shape};
  if (output.shape) {
    Dims& shape = *output.shape;
    TARN_ASSIGN_OR_RETURN(const int index, NormalizeAxis(axis, shape.size()));
    if (shape[index] == 0) {
      return Invalid("axis ", axis, " of ", ToString(inputs[0]),
                     " has no element to choose");
    }
    shape[index] = 1;
    if (!keep_dims) shape.erase(shape.begin() + index);
  }
  return Inferred::From(inputs, {output});
}

// Takes any dense layout, if the output's axes are in the input's order.
absl::Status ArgReduce::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const Lines lines = Lines::Along(x, axis);
  auto* indices = args.outputs[0].as<int64_t>();
  lines.ForEachRun(args.threads, [&](int64_t first, int64_t count, int) {
    if (x.dtype == DType::kF32) {
      return FindInFloats(*this, x.as<float>() + lines.Start(first), lines,
                          count, indices + first);
    }
    for (int64_t line = first; line < first + count; ++line) {
      indices[line] = VisitWideType(x.dtype, [&]<class Wide>(Wide) {
        return FindInLine<Wide>(*this, x, lines, line);
      });
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
