#include "ops/pooling/family.h"

#include <vector>

#include "ops/pooling/adaptive_pooling.h"
#include "ops/pooling/backward.h"
#include "ops/pooling/kernels.h"
#include "ops/pooling/max_unpool.h"
#include "ops/pooling/pooling.h"
#include "ops/xnnpack/role.h"

namespace tarn {
namespace {

std::vector<KernelCandidate> Kernels() {
  std::vector<KernelCandidate> kernels = {pooling::VectorCandidate(),
                                          pooling::IndicesCandidate(),
                                          pooling::ScalarCandidate()};
  if constexpr (xnnpack::kIsBuilt) {
    kernels.insert(kernels.begin(), pooling::GlobalAverageCandidate());
  }
  return kernels;
}

std::vector<KernelCandidate> GlobalAverageKernels() {
  if constexpr (xnnpack::kIsBuilt) {
    return {pooling::GlobalAverageCandidate()};
  } else {
    return Kernels();
  }
}

}  // namespace

Catalog::Entry PoolingEntry() { return {Pooling{}, Kernels()}; }

Catalog::Entry AdaptivePoolingEntry() { return {AdaptivePooling{}, Kernels()}; }

Catalog::Entry GlobalAveragePoolingEntry() {
  return {Pooling{}, GlobalAverageKernels()};
}

Catalog::Entry GlobalAverageAdaptivePoolingEntry() {
  return {AdaptivePooling{}, GlobalAverageKernels()};
}

Catalog::Entry PoolingBackwardEntry() { return {PoolingBackward{}}; }

Catalog::Entry AdaptivePoolingBackwardEntry() {
  return {AdaptivePoolingBackward{}};
}

Catalog::Entry MaxUnpoolEntry() { return {MaxUnpool{}}; }

void AddPoolingFamily(Catalog& catalog) {
  catalog.operators.insert(
      catalog.operators.end(),
      {PoolingEntry(), AdaptivePoolingEntry(), PoolingBackwardEntry(),
       AdaptivePoolingBackwardEntry(), MaxUnpoolEntry()});
}

}  // namespace tarn
