#ifndef TARN_OPS_POOLING_FAMILY_H_
#define TARN_OPS_POOLING_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the pooling operators, with their kernels.
void AddPoolingFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry PoolingEntry();
Catalog::Entry AdaptivePoolingEntry();
Catalog::Entry PoolingBackwardEntry();
Catalog::Entry AdaptivePoolingBackwardEntry();
Catalog::Entry MaxUnpoolEntry();

// In place of the first two, for models whose every pool is a global average.
Catalog::Entry GlobalAveragePoolingEntry();
Catalog::Entry GlobalAverageAdaptivePoolingEntry();

}  // namespace tarn

#endif  // TARN_OPS_POOLING_FAMILY_H_
