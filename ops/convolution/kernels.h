// Convolution's kernel candidates. algorithms.h describes all but the first.

#ifndef TARN_OPS_CONVOLUTION_KERNELS_H_
#define TARN_OPS_CONVOLUTION_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// 1x1, with all pixels as the rows of one product.
extern const KernelCandidate kPointwiseKernel;

extern const KernelCandidate kDepthwiseKernel;
extern const KernelCandidate kDirectKernel;
extern const KernelCandidate kStemKernel;
extern const KernelCandidate kFewOutputsKernel;
extern const KernelCandidate kWinograd2Kernel;
extern const KernelCandidate kWinograd4Kernel;

// For plans that may round the factors to bf16.
extern const KernelCandidate kBf16PointwiseKernel;
extern const KernelCandidate kBf16DirectKernel;

// HalfConvolution's.
extern const KernelCandidate kHalfPointwiseKernel;
extern const KernelCandidate kHalfDepthwiseKernel;
extern const KernelCandidate kHalfDirectKernel;
extern const KernelCandidate kHalfStemKernel;
extern const KernelCandidate kHalfWinograd2Kernel;
extern const KernelCandidate kHalfWinograd4Kernel;

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_KERNELS_H_
