#include "ops/transposed_convolution/family.h"

#include "ops/transposed_convolution/interleave.h"
#include "ops/transposed_convolution/transposed_convolution.h"

namespace tarn {

Catalog::Entry TransposedConvolutionEntry() {
  return {TransposedConvolution{}};
}

Catalog::Entry InterleaveEntry() {
  return {Interleave{}, {kInterleaveView, kInterleaveCopy}};
}

void AddTransposedConvolutionFamily(Catalog& catalog) {
  catalog.operators.insert(catalog.operators.end(),
                           {TransposedConvolutionEntry(), InterleaveEntry()});
}

}  // namespace tarn
