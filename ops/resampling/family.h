#ifndef TARN_OPS_RESAMPLING_FAMILY_H_
#define TARN_OPS_RESAMPLING_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the operators that resize, pad and sample, with their kernels.
void AddResamplingFamily(Catalog& catalog);

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_FAMILY_H_
