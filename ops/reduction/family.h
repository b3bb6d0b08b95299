#ifndef TARN_OPS_REDUCTION_FAMILY_H_
#define TARN_OPS_REDUCTION_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the reductions and selections along an axis, with their kernels.
void AddReductionFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry ReduceEntry();
Catalog::Entry ArgReduceEntry();
Catalog::Entry TopKEntry();
Catalog::Entry CumulativeEntry();

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_FAMILY_H_
