#include "ops/control/family.h"

namespace tarn {

void AddControlFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
