#include "ops/signal/family.h"

namespace tarn {

void AddSignalFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
