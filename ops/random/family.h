// Random numbers.

#ifndef TARN_OPS_RANDOM_FAMILY_H_
#define TARN_OPS_RANDOM_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/random/random.h"

namespace tarn {

using RandomFamily = OperatorParts<Random>;

}  // namespace tarn

#endif  // TARN_OPS_RANDOM_FAMILY_H_
