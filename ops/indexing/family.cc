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

void AddIndexingFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {
                               {Fold{}},
                               {Gather{}, {kGatherKernel}},
                               {OneHot{}},
                               {Overwrite{}, {kUpdateKernel}},
                               {Range{}},
                               {ReverseSequence{}},
                               {Scatter{}, {kUpdateKernel}},
                               {Triangle{}},
                           });
}

}  // namespace tarn
