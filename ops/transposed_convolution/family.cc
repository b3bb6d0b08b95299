#include "ops/transposed_convolution/family.h"

#include "ops/transposed_convolution/hoist_into_phases.h"
#include "ops/transposed_convolution/interleave.h"
#include "ops/transposed_convolution/transposed_convolution.h"

namespace tarn {

void AddTransposedConvolutionFamily(Catalog& catalog) {
  catalog.operators.push_back({TransposedConvolution{}});
  catalog.operators.push_back(
      {Interleave{}, {kInterleaveView, kInterleaveCopy}});
  catalog.rewrites.push_back(kHoistIntoPhases);
}

}  // namespace tarn
