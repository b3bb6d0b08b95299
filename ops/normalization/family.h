#ifndef TARN_OPS_NORMALIZATION_FAMILY_H_
#define TARN_OPS_NORMALIZATION_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the normalizations and Softmax, with their kernels.
void AddNormalizationFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry SoftmaxEntry();
Catalog::Entry HardmaxEntry();
Catalog::Entry LayerNormEntry();
Catalog::Entry GroupNormEntry();
Catalog::Entry LocalResponseNormEntry();

}  // namespace tarn

#endif  // TARN_OPS_NORMALIZATION_FAMILY_H_
