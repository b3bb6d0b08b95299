#include "ops/elementwise/family.h"

#include "ops/elementwise/bit_cast.h"
#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/kernels.h"

namespace tarn {

void AddElementwiseFamily(Catalog& catalog) {
  catalog.operators.push_back(
      {Elemwise{}, {kVectorElementwise, kScalarElementwise}});
  catalog.operators.push_back(
      {Cast{}, {kVectorElementwise, kScalarElementwise}});
  catalog.operators.push_back({BitCast{}});
}

}  // namespace tarn
