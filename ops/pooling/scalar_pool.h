// Pooling as the rules state it: tap by tap, with sums in double. It takes
// every type, mode and layout, so it serves the hooks and what no faster kernel
// does.

#ifndef TARN_OPS_POOLING_SCALAR_POOL_H_
#define TARN_OPS_POOLING_SCALAR_POOL_H_

#include "engine/runtime/kernel.h"
#include "ops/pooling/problem.h"

namespace tarn::pooling {

// The operands may have any strides.
void ScalarPool(const Problem& problem, const RunArgs& args);

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_SCALAR_POOL_H_
