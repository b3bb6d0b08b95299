#include "ops/convolution/family.h"

namespace tarn {

void AddConvolutionFamily(Catalog& /*catalog*/) {}

}  // namespace tarn
