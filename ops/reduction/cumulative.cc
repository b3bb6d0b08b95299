#include "ops/reduction/cumulative.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/elementwise/widen.h"
#include "ops/reduction/lines.h"

namespace tarn {
namespace {

// Runs along `columns` lines that lie side by side, or along a single one.
template <class Wide>
void Accumulate(const Cumulative& op, const RunArgs& args, const Lines& lines,
                int64_t first_line, int64_t columns) {
  const bool multiplies = op.mode == Cumulative::Mode::kProduct;
  const int64_t direction = op.reverse ? -1 : 1;
  const int64_t start = lines.Start(first_line) +
                        (op.reverse ? (lines.length - 1) * lines.inner : 0);
  // A piece runs across the columns, or else along the line.
  const bool across = columns > 1;
  const int64_t advance = across ? 1 : kWidePiece;
  Wide totals[Lines::kMaxColumns];
  std::fill_n(totals, columns, multiplies ? 1 : 0);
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
      total = multiplies ? total * piece[i] : total + piece[i];
      piece[i] = op.exclusive ? before : total;
    }
    run.data = args.outputs[0].data;
    Narrow(piece, run);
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
  const auto accumulate =
      IsFloat(x.dtype) ? Accumulate<double> : Accumulate<uint64_t>;
  lines.ForEachRun(args.threads, [&](int64_t first, int64_t count, int) {
    const int64_t columns = lines.inner == 1 ? 1 : count;
    for (int64_t line = first; line < first + count; line += columns) {
      accumulate(*this, args, lines, line, columns);
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
