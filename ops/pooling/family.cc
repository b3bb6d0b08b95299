#include "ops/pooling/family.h"

#include <vector>

#include "ops/pooling/adaptive_pooling.h"
#include "ops/pooling/backward.h"
#include "ops/pooling/kernels.h"
#include "ops/pooling/max_unpool.h"
#include "ops/pooling/pooling.h"

namespace tarn {

void AddPoolingFamily(Catalog& catalog) {
  const std::vector<KernelCandidate> kernels = {
      pooling::GlobalAverageCandidate(), pooling::VectorCandidate(),
      pooling::IndicesCandidate(), pooling::ScalarCandidate()};
  catalog.operators.push_back({Pooling{}, kernels});
  catalog.operators.push_back({AdaptivePooling{}, kernels});
  catalog.operators.push_back({PoolingBackward{}});
  catalog.operators.push_back({AdaptivePoolingBackward{}});
  catalog.operators.push_back({MaxUnpool{}});
}

}  // namespace tarn
