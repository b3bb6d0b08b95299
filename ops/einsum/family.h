#ifndef TARN_OPS_EINSUM_FAMILY_H_
#define TARN_OPS_EINSUM_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds Einsum.
void AddEinsumFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry EinsumEntry();

}  // namespace tarn

#endif  // TARN_OPS_EINSUM_FAMILY_H_
