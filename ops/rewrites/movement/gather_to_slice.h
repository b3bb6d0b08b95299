// A Gather whose indices are constant and evenly spaced, such as a single one,
// becomes a Slice, which is a view.

#ifndef TARN_OPS_REWRITES_MOVEMENT_GATHER_TO_SLICE_H_
#define TARN_OPS_REWRITES_MOVEMENT_GATHER_TO_SLICE_H_

#include "engine/compiler/rewrite.h"

namespace tarn {

Vars GatherToSlice(const Node& node, GraphBuilder& builder);

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_MOVEMENT_GATHER_TO_SLICE_H_
