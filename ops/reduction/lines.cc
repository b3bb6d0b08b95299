#include "ops/reduction/lines.h"

namespace tarn {

Lines Lines::Along(const TensorView& x, int64_t first, int64_t last) {
  if (first < 0) first += x.rank();
  if (last < 0) last += x.rank();
  Lines lines;
  for (int64_t axis = first; axis <= last; ++axis) {
    lines.length *= x.dims[axis];
    if (x.dims[axis] > 1) lines.inner = x.strides[axis];
  }
  lines.outer = x.size() / (lines.length * lines.inner);
  return lines;
}

void Lines::ForEachRun(
    const ThreadPool& threads,
    absl::FunctionRef<void(int64_t, int64_t, int)> body) const {
  if (inner == 1) {
    return threads.ParallelForRanges(
        outer, LinesPerTask(length),
        [&](int64_t begin, int64_t end, int worker) {
          body(begin, end - begin, worker);
        });
  }
  const int64_t runs = CeilDiv(inner, kMaxColumns);
  threads.ParallelForRanges(
      outer * runs, LinesPerTask(length * std::min(inner, kMaxColumns)),
      [&](int64_t begin, int64_t end, int worker) {
        for (int64_t run = begin; run < end; ++run) {
          const int64_t column = run % runs * kMaxColumns;
          body(run / runs * inner + column,
               std::min(kMaxColumns, inner - column), worker);
        }
      });
}

}  // namespace tarn
