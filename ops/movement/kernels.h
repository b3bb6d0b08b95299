// The family's kernel candidates. All but Concat's are views: nothing runs, and
// the planner copies only if a consumer wants another layout.

#ifndef TARN_OPS_MOVEMENT_KERNELS_H_
#define TARN_OPS_MOVEMENT_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

extern const KernelCandidate kReshapeView;  // Also for Squeeze and Unsqueeze.
extern const KernelCandidate kTransposeView;
extern const KernelCandidate kSliceView;
extern const KernelCandidate kSplitView;
extern const KernelCandidate kExpandView;
extern const KernelCandidate kConcatKernel;

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_KERNELS_H_
