#include "ops/convolution/family.h"

#include "ops/convolution/chain/chain.h"
#include "ops/convolution/chain/chain_kernel.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/kernels.h"

namespace tarn {

void AddConvolutionFamily(Catalog& catalog) {
  catalog.operators.push_back({Convolution{}, ConvolutionKernels()});
  catalog.operators.push_back({Chain{}, {kBandByBand}});
}

}  // namespace tarn
