#include "ops/transposed_convolution/family.h"

namespace tarn {

void AddTransposedConvolutionFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
