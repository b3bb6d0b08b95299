#include "ops/rewrites/linear/list.h"

#include "ops/rewrites/linear/rewrites.h"

namespace tarn {

std::vector<Rewrite> LinearRewrites() {
  return {kFoldChannelAffine, kFuseResidual, kFuseActivation, kFormChain};
}

}  // namespace tarn
