// Elementwise operators in the layout that their inputs have. The output
// follows the largest input, and may take its place or be a slice of a wider
// tensor.

#ifndef TARN_OPS_ELEMENTWISE_KERNELS_H_
#define TARN_OPS_ELEMENTWISE_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// For any operator that runs on ForEachBlock.
KernelMatch MatchElementwiseLayouts(const KernelQuery& query, bool in_vectors);

// For the modes and casts that have vector loops.
extern const KernelCandidate kVectorElementwise;

// For all the others.
extern const KernelCandidate kScalarElementwise;

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_KERNELS_H_
