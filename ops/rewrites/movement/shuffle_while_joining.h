// A Concat of equal parts that is then shuffled, so that the parts alternate,
// joins them in that order at once: one pass over memory instead of two.
//
//   Transpose(Reshape(Concat(a, b)))
//     -> Concat(Transpose(Reshape(a)), Transpose(Reshape(b)))
//
// where the Reshape has an axis that counts the parts, and the Transpose moves
// that axis just behind the one that followed it.

#ifndef TARN_OPS_REWRITES_MOVEMENT_SHUFFLE_WHILE_JOINING_H_
#define TARN_OPS_REWRITES_MOVEMENT_SHUFFLE_WHILE_JOINING_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

Vars ShuffleWhileJoining(const Node& node, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_MOVEMENT_SHUFFLE_WHILE_JOINING_H_
