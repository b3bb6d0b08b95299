// Transpose(Transpose(x)) becomes one Transpose.

#ifndef TARN_OPS_REWRITES_MOVEMENT_MERGE_TRANSPOSES_H_
#define TARN_OPS_REWRITES_MOVEMENT_MERGE_TRANSPOSES_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

Vars MergeTransposes(const Node& node, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_MOVEMENT_MERGE_TRANSPOSES_H_
