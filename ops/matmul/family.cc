#include "ops/matmul/family.h"

namespace tarn {

void AddMatMulFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
