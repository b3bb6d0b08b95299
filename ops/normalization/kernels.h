// Normalizations of a tensor in the layout that it has.

#ifndef TARN_OPS_NORMALIZATION_KERNELS_H_
#define TARN_OPS_NORMALIZATION_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

extern const KernelCandidate kSoftmaxInLayout;
extern const KernelCandidate kLayerNormInLayout;
extern const KernelCandidate kGroupNormInLayout;
extern const KernelCandidate kLocalResponseNormInLayout;

}  // namespace tarn

#endif  // TARN_OPS_NORMALIZATION_KERNELS_H_
