// Halving a model's weights. Each becomes an f16 constant and a Cast back to
// f32, so the graph computes as before and the file needs no special feature.

#ifndef TARN_API_NARROW_WEIGHTS_H_
#define TARN_API_NARROW_WEIGHTS_H_

#include "absl/status/status.h"
#include "engine/graph/graph.h"

namespace tarn {

// Leaves alone what is too small to matter, and what f16 would spoil.
absl::Status NarrowWeights(Graph& graph);

}  // namespace tarn

#endif  // TARN_API_NARROW_WEIGHTS_H_
