#ifndef TARN_ENGINE_GRAPH_VERIFIER_H_
#define TARN_ENGINE_GRAPH_VERIFIER_H_

#include "absl/status/status.h"
#include "engine/graph/graph.h"

namespace tarn {

// Checks the invariants that graph.h states, and names the node that breaks
// one.
absl::Status Verify(const Graph& graph);

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_VERIFIER_H_
