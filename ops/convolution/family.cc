#include "ops/convolution/family.h"

#include "ops/convolution/convolution.h"

namespace tarn {

void AddConvolutionFamily(Catalog& catalog) {
  catalog.operators.push_back({Convolution{}});
}

}  // namespace tarn
