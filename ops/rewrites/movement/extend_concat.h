// Concat(a, b, c) becomes Concat(ab, c), if ab = Concat(a, b) was made shortly
// before. The planner then nests each result in the next, so a tensor that
// grows layer by layer, as in DenseNet, is never copied.

#ifndef TARN_OPS_REWRITES_MOVEMENT_EXTEND_CONCAT_H_
#define TARN_OPS_REWRITES_MOVEMENT_EXTEND_CONCAT_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

Vars ExtendConcat(const Node& node, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_MOVEMENT_EXTEND_CONCAT_H_
