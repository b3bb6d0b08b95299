#include "ops/indexing/family.h"

namespace tarn {

void AddIndexingFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
