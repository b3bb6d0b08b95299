#include "ops/reduction/family.h"

#include "ops/reduction/arg_reduce.h"
#include "ops/reduction/cumulative.h"
#include "ops/reduction/kernels.h"
#include "ops/reduction/reduce.h"
#include "ops/reduction/top_k.h"

namespace tarn {

void AddReductionFamily(Catalog& catalog) {
  catalog.operators.push_back({Reduce{}, {kReduceInLayout}});
  catalog.operators.push_back({ArgReduce{}, {kArgReduceInLayout}});
  catalog.operators.push_back({TopK{}});
  catalog.operators.push_back({Cumulative{}});
}

}  // namespace tarn
