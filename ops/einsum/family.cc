#include "ops/einsum/family.h"

namespace tarn {

void AddEinsumFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
