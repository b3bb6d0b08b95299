#include "ops/signal/family.h"

#include "ops/signal/fourier.h"

namespace tarn {

void AddSignalFamily(Catalog& catalog) {
  catalog.operators.push_back({Fourier{}});
  catalog.operators.push_back({Frames{}});
}

}  // namespace tarn
