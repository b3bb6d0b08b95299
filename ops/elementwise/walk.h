// Reduces an elementwise job on tensors of any rank, layout and broadcasting to
// matrices with rows as long as can be, and shares them among the threads.

#ifndef TARN_OPS_ELEMENTWISE_WALK_H_
#define TARN_OPS_ELEMENTWISE_WALK_H_

#include "absl/functional/function_ref.h"
#include "engine/runtime/kernel.h"
#include "ops/simd/elementwise/block.h"

namespace tarn {

// Calls `body` on blocks that cover output 0 once, in the order of its memory.
void ForEachBlock(const RunArgs& args,
                  absl::FunctionRef<void(const ElementBlock&)> body);

// The same for loops that take only steps of 0 or 1. Where an operand has
// another, each element becomes a row.
void ForEachBlockOfRuns(const RunArgs& args,
                        absl::FunctionRef<void(const ElementBlock&)> body);

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_WALK_H_
