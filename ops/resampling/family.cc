#include "ops/resampling/family.h"

namespace tarn {

void AddResamplingFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
