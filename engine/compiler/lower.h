// The last stage of planning: an address for every operand, and a prepared
// kernel for every step.

#ifndef TARN_ENGINE_COMPILER_LOWER_H_
#define TARN_ENGINE_COMPILER_LOWER_H_

#include "absl/status/statusor.h"
#include "engine/base/limits.h"
#include "engine/compiler/bounds.h"
#include "engine/compiler/catalog.h"
#include "engine/compiler/schedule.h"
#include "engine/compiler/weight_cache.h"
#include "engine/runtime/plan.h"

namespace tarn {

// `schedule` is that of `graph`.
absl::StatusOr<Plan> Lower(const Graph& graph, const Bounds& bounds,
                           Schedule schedule, const Catalog& catalog,
                           const Target& target, WeightCache& weights);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_LOWER_H_
