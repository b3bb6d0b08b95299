// Readies a graph for a plan in which some sizes stay open until the run.

#ifndef TARN_ENGINE_COMPILER_OPEN_SIZES_H_
#define TARN_ENGINE_COMPILER_OPEN_SIZES_H_

#include "engine/graph/graph.h"

namespace tarn {

// A copy of `graph` that names its open sizes; see size_names.h. Its branches
// and loops see the sizes that come into them, as far as they can take those.
absl::StatusOr<Graph> SettleOpenSizes(const Graph& graph);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_OPEN_SIZES_H_
