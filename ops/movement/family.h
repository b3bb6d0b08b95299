#ifndef TARN_OPS_MOVEMENT_FAMILY_H_
#define TARN_OPS_MOVEMENT_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the operators that reshape, slice and join tensors, with their kernels.
void AddMovementFamily(Catalog& catalog);

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_FAMILY_H_
