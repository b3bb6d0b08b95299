#include "ops/recurrent/family.h"

#include "ops/recurrent/kernel.h"
#include "ops/recurrent/recurrent.h"

namespace tarn {

void AddRecurrentFamily(Catalog& catalog) {
  catalog.operators.push_back({Recurrent{}, {kRecurrentSweep}});
}

}  // namespace tarn
