// The operators that pick or place elements by index, with their kernels.

#ifndef TARN_OPS_INDEXING_FAMILY_H_
#define TARN_OPS_INDEXING_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/indexing/find.h"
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

using IndexingFamily =
    Parts<OperatorParts<FindNonZero>, OperatorParts<FindUnique>,
          OperatorParts<Fold>, OperatorParts<Gather, kGatherKernel>,
          OperatorParts<OneHot>, OperatorParts<Overwrite, kUpdateKernel>,
          OperatorParts<Range>, OperatorParts<ReverseSequence>,
          OperatorParts<Scatter, kUpdateKernel>, OperatorParts<Triangle>>;

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_FAMILY_H_
