#include "ops/rewrites/linear/list.h"

namespace tarn {

std::vector<Rewrite> LinearRewrites() { return {}; }

}  // namespace tarn
