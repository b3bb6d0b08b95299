#include "ops/rewrites/pooling/list.h"

namespace tarn {

std::vector<Rewrite> PoolingRewrites() { return {}; }

}  // namespace tarn
