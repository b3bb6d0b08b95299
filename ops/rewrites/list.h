#ifndef TARN_OPS_REWRITES_LIST_H_
#define TARN_OPS_REWRITES_LIST_H_

#include <vector>

#include "engine/compiler/rewrite.h"

namespace tarn {

// Every rewrite, in the order in which they are tried on a node.
std::vector<Rewrite> BuiltinRewrites();

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_LIST_H_
