#ifndef TARN_OPS_INDEXING_FAMILY_H_
#define TARN_OPS_INDEXING_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the gathers and scatters, with their kernels.
void AddIndexingFamily(Catalog& catalog);

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_FAMILY_H_
