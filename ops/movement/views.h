// Kernel candidates under which nothing runs: the result is the input, seen
// through other strides. The planner copies if a consumer wants another layout.

#ifndef TARN_OPS_MOVEMENT_VIEWS_H_
#define TARN_OPS_MOVEMENT_VIEWS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

extern const KernelCandidate kReshapeView;  // Also for Squeeze and Unsqueeze.
extern const KernelCandidate kTransposeView;
extern const KernelCandidate kSliceView;
extern const KernelCandidate kSplitView;
extern const KernelCandidate kExpandView;

// For sizes that are known only in the run.
extern const KernelCandidate kSliceCopy;
extern const KernelCandidate kSplitCopy;
extern const KernelCandidate kShapeKernel;

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_VIEWS_H_
