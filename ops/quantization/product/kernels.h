// The kernel candidates of the integer products.

#ifndef TARN_OPS_QUANTIZATION_PRODUCT_KERNELS_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// For IntegerMatMul. A constant right factor is packed once, and any other at
// each run.
extern const KernelCandidate kBytePanels;

// For IntegerConvolution. 1x1, with all pixels as the rows of one product.
extern const KernelCandidate kBytePointwise;

// Any convolution, as a product whose rows lie in a padded copy of a few input
// rows. Groups that are narrower than a vector are joined, with zeros between
// them.
extern const KernelCandidate kByteDirect;

extern const KernelCandidate kByteDepthwise;

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_KERNELS_H_
