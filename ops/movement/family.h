// The operators that reshape, slice and join tensors, with their kernels.

#ifndef TARN_OPS_MOVEMENT_FAMILY_H_
#define TARN_OPS_MOVEMENT_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/movement/concat.h"
#include "ops/movement/concat_kernels.h"
#include "ops/movement/copy.h"
#include "ops/movement/expand.h"
#include "ops/movement/regroup.h"
#include "ops/movement/reshape.h"
#include "ops/movement/shape.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/tile.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/movement/views.h"

namespace tarn {

using MovementFamily = Parts<
    CopyPart<CopyTensor>,
    OperatorParts<Concat, kInterleaveKernel, kConcatKernel>,
    OperatorParts<Expand, kExpandView>, OperatorParts<Regroup, kReshapeView>,
    OperatorParts<Reshape, kReshapeView>, OperatorParts<Shape, kShapeKernel>,
    OperatorParts<Slice, kSliceView, kSliceCopy>,
    OperatorParts<Split, kSplitView, kSplitCopy>,
    OperatorParts<Squeeze, kReshapeView>, OperatorParts<Tile, kTileKernel>,
    OperatorParts<Transpose, kTransposeView>,
    OperatorParts<Unsqueeze, kReshapeView>>;

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_FAMILY_H_
