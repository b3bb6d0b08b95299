#include "ops/reduction/cumulative.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "engine/base/status.h"
#include "ops/elementwise/widen.h"
#include "ops/reduction/lines.h"

namespace tarn {
namespace {

template <class Wide>
Wide Joined(Cumulative::Mode mode, Wide total, Wide x) {
  if constexpr (std::is_floating_point_v<Wide>) {
    if (mode == Cumulative::Mode::kLogSumExp) {
      // Two equal infinities have no difference.
      const Wide gap = total == x ? 0 : std::abs(total - x);
      return std::max(total, x) + std::log1p(std::exp(-gap));
    }
  }
  return mode == Cumulative::Mode::kProduct ? total * x : total + x;
}

template <class Wide>
Wide IdentityOf(Cumulative::Mode mode) {
  if (mode == Cumulative::Mode::kLogSumExp)
    return -std::numeric_limits<Wide>::infinity();
  return mode == Cumulative::Mode::kProduct ? 1 : 0;
}

// Runs along `columns` lines that lie side by side, or along a single one.
template <class Wide>
void Accumulate(const Cumulative& op, const RunArgs& args, const Lines& lines,
                int64_t first_line, int64_t columns) {
  const int64_t direction = op.reverse ? -1 : 1;
  const int64_t start = lines.Start(first_line) +
                        (op.reverse ? (lines.length - 1) * lines.inner : 0);
  // A piece runs across the columns, or else along the line.
  const bool across = columns > 1;
  const int64_t advance = across ? 1 : kWidePiece;
  Wide totals[Lines::kMaxColumns];
  std::fill_n(totals, columns, IdentityOf<Wide>(op.mode));
  Wide piece[kWidePiece];
  for (int64_t position = 0; position < lines.length; position += advance) {
    ElementRun run = {
        args.inputs[0].dtype, args.inputs[0].data,
        start + position * direction * lines.inner,
        across ? 1 : direction * lines.inner,
        across ? columns : std::min(kWidePiece, lines.length - position)};
    Widen(run, piece);
    for (int64_t i = 0; i < run.count; ++i) {
      Wide& total = totals[across ? i : 0];
      const Wide before = total;
      total = Joined(op.mode, total, piece[i]);
      piece[i] = op.exclusive ? before : total;
    }
    run.data = args.outputs[0].data;
    Narrow(piece, run);
  }
}

// The same for the usual running sum, without the copies.
template <class T, class Wide>
void SumForward(const Cumulative& /*op*/, const RunArgs& args,
                const Lines& lines, int64_t first_line, int64_t columns) {
  const T* x = args.inputs[0].as<T>() + lines.Start(first_line);
  T* y = args.outputs[0].as<T>() + lines.Start(first_line);
  if (columns == 1) {
    Wide total = 0;
    for (int64_t at = 0; at < lines.length * lines.inner; at += lines.inner) {
      y[at] = static_cast<T>(total += x[at]);
    }
    return;
  }
  Wide totals[Lines::kMaxColumns];
  std::fill_n(totals, columns, 0);
  for (int64_t at = 0; at < lines.length * lines.inner; at += lines.inner) {
    for (int64_t i = 0; i < columns; ++i)
      y[at + i] = static_cast<T>(totals[i] += x[at + i]);
  }
}

}  // namespace

absl::StatusOr<Inferred> Cumulative::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  const TensorDesc& x = inputs[0];
  const TensorDesc& axis = inputs[1];
  if (x.dtype == DType::kBool) {
    return Invalid("the input must hold numbers, not ", ToString(x));
  }
  if (mode == Mode::kLogSumExp && !IsFloat(x.dtype)) {
    return Invalid("the input must hold floats, not ", ToString(x));
  }
  TARN_RETURN_IF_ERROR(
      CheckDType("the axis", axis, {DType::kI32, DType::kI64}));
  if (axis.is_static() && ElementCount(*axis.shape) != 1) {
    return Invalid("the axis must be one number, not ", ToString(axis));
  }
  if (axis.value && x.shape) {
    TARN_ASSIGN_OR_RETURN(const Dims given, axis.value->ToInts());
    TARN_RETURN_IF_ERROR(NormalizeAxis(given[0], x.shape->size()).status());
  }
  return Inferred::From(inputs, {{x.dtype, x.shape}});
}

absl::Status Cumulative::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  int64_t given = 0;
  Widen({args.inputs[1].dtype, args.inputs[1].data, 0, 0, 1}, &given);
  TARN_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, x.rank()));
  const Lines lines = Lines::Along(x, axis);
  auto* accumulate =
      IsFloat(x.dtype) ? Accumulate<double> : Accumulate<uint64_t>;
  if (*this == Cumulative{} && x.dtype == DType::kF32)
    accumulate = SumForward<float, double>;
  if (*this == Cumulative{} && x.dtype == DType::kI64)
    accumulate = SumForward<uint64_t, uint64_t>;
  lines.ForEachRun(args.threads, [&](int64_t first, int64_t count, int) {
    const int64_t columns = lines.inner == 1 ? 1 : count;
    for (int64_t line = first; line < first + count; line += columns) {
      accumulate(*this, args, lines, line, columns);
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
