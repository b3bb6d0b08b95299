#include "ops/recurrent/family.h"

namespace tarn {

void AddRecurrentFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
