#include "ops/einsum/family.h"

#include "ops/einsum/einsum.h"

namespace tarn {

Catalog::Entry EinsumEntry() { return {Einsum{}}; }

void AddEinsumFamily(Catalog& catalog) {
  catalog.operators.push_back(EinsumEntry());
}

}  // namespace tarn
