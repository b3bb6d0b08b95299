#include "ops/reduction/family.h"

#include "ops/reduction/arg_reduce.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/kernels.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/top_k.h"

namespace tarn {

Catalog::Entry ReduceEntry() { return {Reduce{}, {kReduceInLayout}}; }

Catalog::Entry ArgReduceEntry() { return {ArgReduce{}, {kArgReduceInLayout}}; }

Catalog::Entry TopKEntry() { return {TopK{}}; }

Catalog::Entry CumulativeEntry() { return {Cumulative{}}; }

void AddReductionFamily(Catalog& catalog) {
  catalog.operators.insert(
      catalog.operators.end(),
      {ReduceEntry(), ArgReduceEntry(), TopKEntry(), CumulativeEntry()});
}

}  // namespace tarn
