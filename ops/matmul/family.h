// The matrix products and their narrow weights, and the determinant.

#ifndef TARN_OPS_MATMUL_FAMILY_H_
#define TARN_OPS_MATMUL_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/matmul/determinant.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/matmul_kernels.h"
#include "ops/matmul/narrow/block_matmul.h"
#include "ops/matmul/narrow/embedding.h"
#include "ops/matmul/narrow/narrow_product.h"
#include "ops/matmul/narrow/unpack.h"

namespace tarn {

using MatMulFamily =
    Parts<OperatorParts<MatMul, kFullyConnected, kBatchedGemm, kNarrowPanels,
                        kBf16FullyConnected>,
          OperatorParts<HalfMatMul, kHalfFullyConnected>,
          OperatorParts<BlockMatMul, kNarrowPanels>,
          OperatorParts<Embedding, kPackedColumns, kStoredRows>,
          OperatorParts<Unpack>, OperatorParts<Determinant>>;

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_FAMILY_H_
