// The family's kernel candidates.

#ifndef TARN_OPS_INDEXING_KERNELS_H_
#define TARN_OPS_INDEXING_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

extern const KernelCandidate kGatherKernel;

// For Scatter and Overwrite: leaves x where it is, if it is needed no more.
extern const KernelCandidate kUpdateKernel;

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_KERNELS_H_
