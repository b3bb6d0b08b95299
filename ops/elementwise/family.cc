#include "ops/elementwise/family.h"

namespace tarn {

void AddElementwiseFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
