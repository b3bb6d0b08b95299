#include "ops/elementwise/family.h"

#include "ops/elementwise/bit_cast.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/kernels.h"

namespace tarn {

Catalog::Entry ElemwiseEntry() {
  return {Elemwise{}, {kVectorElementwise, kScalarElementwise}};
}

Catalog::Entry CastEntry() {
  return {Cast{}, {kVectorElementwise, kScalarElementwise}};
}

Catalog::Entry BitCastEntry() { return {BitCast{}}; }

void AddElementwiseFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {ElemwiseEntry(), CastEntry(), BitCastEntry()});
}

}  // namespace tarn
