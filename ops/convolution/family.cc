#include "ops/convolution/family.h"

#include "ops/convolution/chain/chain.h"
#include "ops/convolution/chain/chain_kernel.h"
#include "ops/convolution/convolution.h"
#include "ops/convolution/kernels.h"
#include "ops/convolution/xnnpack_kernel.h"
#include "ops/xnnpack/role.h"

namespace tarn {

Catalog::Entry ConvolutionEntry() {
  Catalog::Entry entry = {Convolution{}, OwnConvolutionKernels()};
  if constexpr (xnnpack::kIsBuilt) entry.kernels.push_back(kXnnpackConvolution);
  return entry;
}

Catalog::Entry XnnpackConvolutionEntry() {
  if constexpr (xnnpack::kLeads) {
    return {Convolution{}, {kXnnpackConvolutionAlone}};
  } else {
    return ConvolutionEntry();
  }
}

Catalog::Entry ChainEntry() {
  Catalog::Entry entry = {Chain{}};
  // Where XNNPACK leads, no chain is formed.
  if constexpr (!xnnpack::kLeads) entry.kernels = {kBandByBand};
  return entry;
}

void AddConvolutionFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {ConvolutionEntry(), ChainEntry()});
}

}  // namespace tarn
