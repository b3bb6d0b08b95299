#include "ops/rewrites/linear/list.h"

#include "ops/rewrites/linear/rewrites.h"

namespace tarn {

std::vector<Rewrite> LinearRewrites() {
  return {kFoldChannelAffine, kFoldInputScale, kFoldPadding,
          kHoistAboveView,    kFuseResidual,   kFuseActivation,
          kHoistIntoPhases,   kFormChain};
}

}  // namespace tarn
