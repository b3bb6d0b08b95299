#include "ops/rewrites/movement/list.h"

#include "ops/rewrites/movement/rewrites.h"

namespace tarn {

std::vector<Rewrite> MovementRewrites() {
  return {
      kDropIdleMovement,    kMergeTransposes, kMergeReshapes,
      kGatherToSlice,       kExtendConcat,    kReorderShuffledFilters,
      kShuffleWhileJoining,
  };
}

}  // namespace tarn
