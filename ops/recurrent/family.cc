#include "ops/recurrent/family.h"

#include "ops/recurrent/kernel.h"
#include "ops/recurrent/recurrent.h"

namespace tarn {

Catalog::Entry RecurrentEntry() { return {Recurrent{}, {kRecurrentSweep}}; }

void AddRecurrentFamily(Catalog& catalog) {
  catalog.operators.push_back(RecurrentEntry());
}

}  // namespace tarn
