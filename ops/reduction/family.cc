#include "ops/reduction/family.h"

namespace tarn {

void AddReductionFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
