#include "ops/rewrites/pooling/list.h"

#include "ops/rewrites/pooling/rewrites.h"

namespace tarn {

std::vector<Rewrite> PoolingRewrites() {
  return {
      {"drop_unused_indices", Stage::kSimplify, pooling::DropUnusedIndices},
      {"adaptive_to_pooling", Stage::kFuse, pooling::AdaptiveToPooling},
      // After the means inside spelled-out normalizations have been recognized.
      {"mean_to_global_average", Stage::kFuse, pooling::MeanToGlobalAverage},
  };
}

}  // namespace tarn
