#ifndef TARN_OPS_POOLING_FAMILY_H_
#define TARN_OPS_POOLING_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the pooling operators, with their kernels.
void AddPoolingFamily(Catalog& catalog);

}  // namespace tarn

#endif  // TARN_OPS_POOLING_FAMILY_H_
