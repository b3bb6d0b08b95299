#include "ops/quantization/family.h"

namespace tarn {

void AddQuantizationFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
