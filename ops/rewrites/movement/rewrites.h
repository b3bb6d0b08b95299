// The movement rewrites. Each is described in the file that defines it.

#ifndef TARN_OPS_REWRITES_MOVEMENT_REWRITES_H_
#define TARN_OPS_REWRITES_MOVEMENT_REWRITES_H_

#include "engine/compiler/catalog_parts.h"

namespace tarn {

extern const Rewrite kDropIdleMovement;
extern const Rewrite kExtendConcat;
extern const Rewrite kGatherToSlice;
extern const Rewrite kMergeReshapes;
extern const Rewrite kMergeTransposes;
extern const Rewrite kNarrowSplit;
extern const Rewrite kReorderShuffledFilters;
extern const Rewrite kShuffleWhileJoining;

using MovementRewrites =
    RewriteParts<kDropIdleMovement, kMergeTransposes, kMergeReshapes,
                 kGatherToSlice, kExtendConcat, kReorderShuffledFilters,
                 kShuffleWhileJoining, kNarrowSplit>;

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_MOVEMENT_REWRITES_H_
