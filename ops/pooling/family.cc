#include "ops/pooling/family.h"

namespace tarn {

void AddPoolingFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
