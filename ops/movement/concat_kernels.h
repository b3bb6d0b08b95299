// The kernel candidates that put tensors side by side: those of Concat and
// Tile. The result follows the axis order of the largest input that is no
// constant.

#ifndef TARN_OPS_MOVEMENT_CONCAT_KERNELS_H_
#define TARN_OPS_MOVEMENT_CONCAT_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// Copies those inputs that the planner could not have produced in place.
extern const KernelCandidate kConcatKernel;

// For a few inputs whose elements alternate in memory, as in a channel shuffle.
extern const KernelCandidate kInterleaveKernel;

extern const KernelCandidate kTileKernel;

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_CONCAT_KERNELS_H_
