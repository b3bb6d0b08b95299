// Reductions of a tensor in the layout that it has. The axes that remain keep
// their order in memory.

#ifndef TARN_OPS_REDUCTION_KERNELS_H_
#define TARN_OPS_REDUCTION_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

extern const KernelCandidate kReduceInLayout;
extern const KernelCandidate kArgReduceInLayout;

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_KERNELS_H_
