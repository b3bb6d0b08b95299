// Removes a step that leaves every element where it was: a Reshape, Expand or
// Tile to the same shape, a whole Slice, a Pad of nothing, a Concat of one.

#ifndef TARN_OPS_REWRITES_MOVEMENT_DROP_IDLE_MOVEMENT_H_
#define TARN_OPS_REWRITES_MOVEMENT_DROP_IDLE_MOVEMENT_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

Vars DropIdleMovement(const Node& node, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_MOVEMENT_DROP_IDLE_MOVEMENT_H_
