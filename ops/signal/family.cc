#include "ops/signal/family.h"

#include "ops/signal/fourier.h"
#include "ops/signal/frames.h"

namespace tarn {

Catalog::Entry FourierEntry() { return {Fourier{}}; }

Catalog::Entry FramesEntry() { return {Frames{}}; }

void AddSignalFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {FourierEntry(), FramesEntry()});
}

}  // namespace tarn
