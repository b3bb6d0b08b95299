// The rewrites that make or simplify pools.

#ifndef TARN_OPS_REWRITES_POOLING_REWRITES_H_
#define TARN_OPS_REWRITES_POOLING_REWRITES_H_

#include "engine/compiler/rewrite.h"

namespace tarn::pooling {

// A max pool whose indices nobody reads becomes one without them.
Vars DropUnusedIndices(const Node& node, GraphBuilder& builder);

// An adaptive pool whose windows are regular becomes a Pooling.
Vars AdaptiveToPooling(const Node& node, GraphBuilder& builder);

// An f32 mean over the spatial axes becomes a global average pool.
Vars MeanToGlobalAverage(const Node& node, GraphBuilder& builder);

}  // namespace tarn::pooling

#endif  // TARN_OPS_REWRITES_POOLING_REWRITES_H_
