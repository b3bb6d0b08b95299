#ifndef TARN_OPS_SIGNAL_FAMILY_H_
#define TARN_OPS_SIGNAL_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the Fourier transform, and the framing of a signal for it.
void AddSignalFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry FourierEntry();
Catalog::Entry FramesEntry();

}  // namespace tarn

#endif  // TARN_OPS_SIGNAL_FAMILY_H_
