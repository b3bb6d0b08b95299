#ifndef TARN_OPS_TRANSPOSED_CONVOLUTION_FAMILY_H_
#define TARN_OPS_TRANSPOSED_CONVOLUTION_FAMILY_H_

#include "engine/compiler/catalog.h"

namespace tarn {

// Adds the transposed convolution, and what it expands into.
void AddTransposedConvolutionFamily(Catalog& catalog);

// One at a time, for a lean build.
Catalog::Entry TransposedConvolutionEntry();
Catalog::Entry InterleaveEntry();

}  // namespace tarn

#endif  // TARN_OPS_TRANSPOSED_CONVOLUTION_FAMILY_H_
