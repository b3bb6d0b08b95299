// Reduce's loops, for any axes and any layout. They follow the input's memory:
// if its innermost axis is folded, each result is made from rows; if it is
// kept, many results are made side by side.

#ifndef TARN_OPS_REDUCTION_REDUCE_LOOPS_H_
#define TARN_OPS_REDUCTION_REDUCE_LOOPS_H_

#include "engine/base/thread_pool.h"
#include "engine/tensor/tensor.h"
#include "ops/reduction/reduce.h"

namespace tarn {

// `reduced` ascends. `output` may keep those axes or not.
void RunReduce(Reduce::Mode mode, DimsView reduced, const TensorView& x,
               const TensorView& output, const ThreadPool& threads);

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_REDUCE_LOOPS_H_
