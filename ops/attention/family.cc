#include "ops/attention/family.h"

namespace tarn {

void AddAttentionFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
