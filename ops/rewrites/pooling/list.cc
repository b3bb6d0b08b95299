#include "ops/rewrites/pooling/list.h"

#include "ops/rewrites/pooling/rewrites.h"

namespace tarn {

std::vector<Rewrite> PoolingRewrites() {
  return {
      kDropUnusedIndices,
      kAdaptiveToPooling,
      // After the means inside spelled-out normalizations have been recognized.
      kMeanToGlobalAverage,
  };
}

}  // namespace tarn
