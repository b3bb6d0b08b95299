#include "ops/matmul/family.h"

#include "ops/matmul/matmul.h"
#include "ops/matmul/matmul_kernels.h"
#include "ops/matmul/xnnpack_kernel.h"
#include "ops/xnnpack/role.h"

namespace tarn {

Catalog::Entry MatMulEntry() {
  Catalog::Entry entry = {MatMul{}, {kFullyConnected, kBatchedGemm}};
  if constexpr (xnnpack::kIsBuilt)
    entry.kernels.push_back(kXnnpackFullyConnected);
  return entry;
}

Catalog::Entry XnnpackMatMulEntry() {
  if constexpr (xnnpack::kLeads) {
    return {MatMul{}, {kXnnpackFullyConnectedAlone}};
  } else {
    return MatMulEntry();
  }
}

void AddMatMulFamily(Catalog& catalog) {
  catalog.operators.push_back(MatMulEntry());
}

}  // namespace tarn
