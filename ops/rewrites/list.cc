#include "ops/rewrites/list.h"

#include "ops/rewrites/arithmetic/list.h"
#include "ops/rewrites/linear/list.h"
#include "ops/rewrites/movement/list.h"
#include "ops/rewrites/pooling/list.h"

namespace tarn {

std::vector<Rewrite> BuiltinRewrites() {
  std::vector<Rewrite> all;
  for (const std::vector<Rewrite>& group : {
           ArithmeticRewrites(),
           MovementRewrites(),
           PoolingRewrites(),
           LinearRewrites(),
       }) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

}  // namespace tarn
