#include "ops/normalization/family.h"

namespace tarn {

void AddNormalizationFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
