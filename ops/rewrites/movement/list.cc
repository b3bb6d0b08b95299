#include "ops/rewrites/movement/list.h"

#include "ops/rewrites/movement/rewrites.h"

namespace tarn {

std::vector<Rewrite> MovementRewrites() {
  return {
      {"drop_idle_movement", Stage::kSimplify, DropIdleMovement},
      {"merge_transposes", Stage::kSimplify, MergeTransposes},
      {"merge_reshapes", Stage::kSimplify, MergeReshapes},
      {"gather_to_slice", Stage::kSimplify, GatherToSlice},
      {"extend_concat", Stage::kSimplify, ExtendConcat},
      {"reorder_shuffled_filters", Stage::kSimplify, ReorderShuffledFilters},
      {"shuffle_while_joining", Stage::kFuse, ShuffleWhileJoining},
  };
}

}  // namespace tarn
