#ifndef TARN_OPS_REDUCTION_FAMILY_H_
#define TARN_OPS_REDUCTION_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the reductions and selections along an axis, with their kernels.
void AddReductionFamily(Catalog& catalog);

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_FAMILY_H_
