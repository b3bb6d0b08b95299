// A dense tensor as the lines that run along one axis. In memory it is then
// [outer, length, inner]: a line's elements are `inner` apart.

#ifndef TARN_OPS_REDUCTION_LINES_H_
#define TARN_OPS_REDUCTION_LINES_H_

#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "engine/base/arithmetic.h"
#include "engine/base/thread_pool.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// How many lines of `length` elements are worth handing to another thread.
constexpr int64_t LinesPerTask(int64_t length) {
  return CeilDiv(8192, std::max<int64_t>(length, 1));
}

struct Lines {
  // Along the axes from `first` to `last`, which are neighbours in memory and
  // may count from the end. `x` has elements, in any axis order.
  static Lines Along(const TensorView& x, int64_t first, int64_t last);
  static Lines Along(const TensorView& x, int64_t axis) {
    return Along(x, axis, axis);
  }

  int64_t count() const { return outer * inner; }

  // Where a line's first element is.
  int64_t Start(int64_t line) const {
    return line / inner * length * inner + line % inner;
  }

  // Calls `body(first, count, worker)` on runs of lines that cover all. If
  // `inner` is 1 a run's lines follow one another. Otherwise they lie side by
  // side, as columns, and are at most kMaxColumns.
  static constexpr int64_t kMaxColumns = 64;
  void ForEachRun(const ThreadPool& threads,
                  absl::FunctionRef<void(int64_t, int64_t, int)> body) const;

  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_LINES_H_
