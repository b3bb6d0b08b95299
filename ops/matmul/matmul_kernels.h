#ifndef TARN_OPS_MATMUL_MATMUL_KERNELS_H_
#define TARN_OPS_MATMUL_MATMUL_KERNELS_H_

#include "engine/compiler/kernel_candidate.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/panels.h"

namespace tarn {

// b is one constant matrix, packed when planning. All of a's rows are one
// product.
extern const KernelCandidate kFullyConnected;
extern const KernelCandidate kBf16FullyConnected;
extern const KernelCandidate kHalfFullyConnected;

// The weights of that kernel, from the query's second input.
absl::StatusOr<Tensor> PackRightFactor(const MatMul& op,
                                       const KernelQuery& query,
                                       const Panels& panels,
                                       WeightCache& weights);

// b is anything, in any layout, and is packed panel by panel as it is needed.
// The heads of an attention layer are read where they lie.
extern const KernelCandidate kBatchedGemm;

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_MATMUL_KERNELS_H_
