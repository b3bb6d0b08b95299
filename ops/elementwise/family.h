#ifndef TARN_OPS_ELEMENTWISE_FAMILY_H_
#define TARN_OPS_ELEMENTWISE_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the elementwise operators and casts, with their kernels.
void AddElementwiseFamily(Catalog& catalog);

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_FAMILY_H_
