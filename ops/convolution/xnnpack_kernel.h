// Convolution's candidate on XNNPACK, for one or two spatial axes. XNNPACK
// itself chooses among its depthwise, pointwise and general kernels.

#ifndef TARN_OPS_CONVOLUTION_XNNPACK_KERNEL_H_
#define TARN_OPS_CONVOLUTION_XNNPACK_KERNEL_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// Ranked against OwnConvolutionKernels(), which it therefore links.
extern const KernelCandidate kXnnpackConvolution;

// For a lean build. It wins wherever it matches, and links no other kernel.
extern const KernelCandidate kXnnpackConvolutionAlone;

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_XNNPACK_KERNEL_H_
