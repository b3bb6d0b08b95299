#include "ops/control/family.h"

#include "ops/control/branch.h"

namespace tarn {

void AddControlFamily(Catalog& catalog) {
  catalog.operators.push_back({Guard{}});
  catalog.operators.push_back({Choose{}});
}

}  // namespace tarn
