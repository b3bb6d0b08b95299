#include "ops/einsum/family.h"

#include "ops/einsum/einsum.h"

namespace tarn {

void AddEinsumFamily(Catalog& catalog) {
  catalog.operators.push_back({Einsum{}});
}

}  // namespace tarn
