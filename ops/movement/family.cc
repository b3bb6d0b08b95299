#include "ops/movement/family.h"

namespace tarn {

void AddMovementFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
