// Refusing a plan that would take more memory or work than Limits allow, before
// either is spent.

#ifndef TARN_ENGINE_COMPILER_PLAN_LIMITS_H_
#define TARN_ENGINE_COMPILER_PLAN_LIMITS_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "engine/base/limits.h"
#include "engine/compiler/bounds.h"
#include "engine/graph/graph.h"

namespace tarn {

// `what` would take `bytes`.
absl::Status CheckPlanBytes(absl::string_view what, double bytes,
                            const Limits& limits);

// Checks each tensor and the work of a fully bound graph. It comes before any
// kernel looks at a size, and can still name the node to blame.
absl::Status CheckWithinLimits(const Graph& graph, const Bounds& bounds);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_PLAN_LIMITS_H_
