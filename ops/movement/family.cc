#include "ops/movement/family.h"

#include "ops/movement/concat.h"
#include "ops/movement/concat_kernels.h"
#include "ops/movement/copy.h"
#include "ops/movement/expand.h"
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

void AddMovementFamily(Catalog& catalog) {
  catalog.copy = CopyTensor;
  catalog.operators.insert(catalog.operators.end(),
                           {
                               {Concat{}, {kInterleaveKernel, kConcatKernel}},
                               {Expand{}, {kExpandView}},
                               {Reshape{}, {kReshapeView}},
                               {Shape{}},
                               {Slice{}, {kSliceView}},
                               {Split{}, {kSplitView}},
                               {Squeeze{}, {kReshapeView}},
                               {Tile{}, {kTileKernel}},
                               {Transpose{}, {kTransposeView}},
                               {Unsqueeze{}, {kReshapeView}},
                           });
}

}  // namespace tarn
