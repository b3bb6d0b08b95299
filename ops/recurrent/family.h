#ifndef TARN_OPS_RECURRENT_FAMILY_H_
#define TARN_OPS_RECURRENT_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the recurrent layers, with their kernels.
void AddRecurrentFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry RecurrentEntry();

}  // namespace tarn

#endif  // TARN_OPS_RECURRENT_FAMILY_H_
