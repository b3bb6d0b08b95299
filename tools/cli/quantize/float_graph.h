// The form of a model that quantization starts from.

#ifndef TARN_TOOLS_CLI_QUANTIZE_FLOAT_GRAPH_H_
#define TARN_TOOLS_CLI_QUANTIZE_FLOAT_GRAPH_H_

#include "absl/status/statusor.h"
#include "engine/graph/graph.h"

namespace tarn {

// A simplified copy of `graph`, in which batch norms are part of the products
// before them, and every activation and residual is a node of its own. Open
// dimensions stay open. Refuses a graph that is already quantized.
absl::StatusOr<Graph> MakeFloatGraph(const Graph& graph);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_FLOAT_GRAPH_H_
