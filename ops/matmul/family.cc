#include "ops/matmul/family.h"

#include "ops/matmul/matmul.h"
#include "ops/matmul/matmul_kernels.h"

namespace tarn {

void AddMatMulFamily(Catalog& catalog) {
  catalog.operators.push_back({MatMul{}, {kFullyConnected, kBatchedGemm}});
}

}  // namespace tarn
