#include "ops/recurrent/family.h"

#include "ops/recurrent/branch.h"

namespace tarn {

void AddRecurrentFamily(Catalog& catalog) {
  catalog.operators.push_back({Guard{}});
  catalog.operators.push_back({Choose{}});
}

}  // namespace tarn
