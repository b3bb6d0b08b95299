#include "ops/rewrites/arithmetic/list.h"

namespace tarn {

std::vector<Rewrite> ArithmeticRewrites() { return {}; }

}  // namespace tarn
