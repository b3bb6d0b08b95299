// The convolutions, with their kernels.

#ifndef TARN_OPS_CONVOLUTION_FAMILY_H_
#define TARN_OPS_CONVOLUTION_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/deformed_patches.h"
#include "ops/convolution/kernels.h"

namespace tarn {

using ConvolutionFamily = Parts<
    OperatorParts<Convolution, kPointwiseKernel, kDepthwiseKernel,
                  kDirectKernel, kStemKernel, kFewOutputsKernel,
                  kWinograd2Kernel, kWinograd4Kernel, kBf16PointwiseKernel,
                  kBf16DirectKernel>,
    OperatorParts<HalfConvolution, kHalfPointwiseKernel, kHalfDepthwiseKernel,
                  kHalfDirectKernel, kHalfStemKernel, kHalfWinograd2Kernel,
                  kHalfWinograd4Kernel>,
    OperatorParts<DeformedPatches>>;

}  // namespace tarn

#endif  // TARN_OPS_CONVOLUTION_FAMILY_H_
