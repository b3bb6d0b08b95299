// The kernel candidates of Pooling and AdaptivePooling, which have the same
// ones.
//
// Each runs on planes or on channels-last pixels, whichever the input already
// is, and writes its output the same way: a lone pool transposes nothing.

#ifndef TARN_OPS_POOLING_KERNELS_H_
#define TARN_OPS_POOLING_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn::pooling {

// The mean of whole f32 planes, on XNNPACK.
extern const KernelCandidate kGlobalAverageKernel;

// PlaneSums of channels-last bytes, on XNNPACK.
extern const KernelCandidate kPlaneSumsKernel;

// The same of planes, by the hook's own loop.
extern const KernelCandidate kPlanarSumsKernel;

// Maxima of channels-last bytes, in small windows.
extern const KernelCandidate kByteMaxKernel;

// Vector loops, one axis at a time, for all that f32 arithmetic can do.
extern const KernelCandidate kVectorKernel;

// Small windows, on images whose sizes vary.
extern const KernelCandidate kAnySizeKernel;
// Maxima of f32 with their indices.
extern const KernelCandidate kIndicesKernel;

// The hooks' own loop, without a change of layout around it.
extern const KernelCandidate kScalarKernel;

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_KERNELS_H_
