// The family's kernel candidates.

#ifndef TARN_OPS_RESAMPLING_KERNELS_H_
#define TARN_OPS_RESAMPLING_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

extern const KernelCandidate kPadKernel;

// An enlarged image is dearer to transpose than its source, so both layouts are
// on offer, and the planner picks the one that needs the smaller copy.
extern const KernelCandidate kResizeChannelsLast;
extern const KernelCandidate kResizeChannelsFirst;

// For GridSample and RoiAlign.
extern const KernelCandidate kSampleKernel;

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_KERNELS_H_
