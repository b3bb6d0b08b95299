// Two steps that only change the shape become one Reshape, so that a copy that
// only the shape between them needed is not made.

#ifndef TARN_OPS_REWRITES_MOVEMENT_MERGE_RESHAPES_H_
#define TARN_OPS_REWRITES_MOVEMENT_MERGE_RESHAPES_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

Vars MergeReshapes(const Node& node, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_MOVEMENT_MERGE_RESHAPES_H_
