// The matrix product, with its kernels, and the determinant.

#ifndef TARN_OPS_MATMUL_FAMILY_H_
#define TARN_OPS_MATMUL_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/matmul/determinant.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/matmul_kernels.h"

namespace tarn {

using MatMulFamily = Parts<OperatorParts<MatMul, kFullyConnected, kBatchedGemm>,
                           OperatorParts<Determinant>>;

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_FAMILY_H_
