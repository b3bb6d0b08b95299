#ifndef TARN_OPS_REWRITES_POOLING_LIST_H_
#define TARN_OPS_REWRITES_POOLING_LIST_H_

#include <vector>

#include "engine/compiler/rewrite.h"

namespace tarn {

std::vector<Rewrite> PoolingRewrites();

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_POOLING_LIST_H_
