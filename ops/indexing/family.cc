#include "ops/indexing/family.h"

#include "ops/indexing/fold.h"
#include "ops/indexing/gather.h"
#include "ops/indexing/kernels.h"
#include "ops/indexing/one_hot.h"
#include "ops/indexing/overwrite.h"
#include "ops/indexing/range.h"
#include "ops/indexing/reverse_sequence.h"
#include "ops/indexing/scatter.h"
#include "ops/indexing/triangle.h"

namespace tarn {

Catalog::Entry FoldEntry() { return {Fold{}}; }

Catalog::Entry GatherEntry() { return {Gather{}, {kGatherKernel}}; }

Catalog::Entry OneHotEntry() { return {OneHot{}}; }

Catalog::Entry OverwriteEntry() { return {Overwrite{}, {kUpdateKernel}}; }

Catalog::Entry RangeEntry() { return {Range{}}; }

Catalog::Entry ReverseSequenceEntry() { return {ReverseSequence{}}; }

Catalog::Entry ScatterEntry() { return {Scatter{}, {kUpdateKernel}}; }

Catalog::Entry TriangleEntry() { return {Triangle{}}; }

void AddIndexingFamily(Catalog& catalog) {
  catalog.operators.insert(
      catalog.operators.end(),
      {FoldEntry(), GatherEntry(), OneHotEntry(), OverwriteEntry(),
       RangeEntry(), ReverseSequenceEntry(), ScatterEntry(), TriangleEntry()});
}

}  // namespace tarn
