#include "ops/rewrites/movement/list.h"

namespace tarn {

std::vector<Rewrite> MovementRewrites() { return {}; }

}  // namespace tarn
