// The movement rewrites. Each is described in the file that defines it.

#ifndef TARN_OPS_REWRITES_MOVEMENT_REWRITES_H_
#define TARN_OPS_REWRITES_MOVEMENT_REWRITES_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

Vars DropIdleMovement(const Node& node, GraphBuilder& builder);
Vars ExtendConcat(const Node& node, GraphBuilder& builder);
Vars GatherToSlice(const Node& node, GraphBuilder& builder);
Vars MergeReshapes(const Node& node, GraphBuilder& builder);
Vars MergeTransposes(const Node& node, GraphBuilder& builder);
Vars ReorderShuffledFilters(const Node& node, GraphBuilder& builder);
Vars ShuffleWhileJoining(const Node& node, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_MOVEMENT_REWRITES_H_
