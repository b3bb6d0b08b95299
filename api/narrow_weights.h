// Storing a model's weights in fewer bits. Each becomes narrow constants and
// the operators that widen them, so the graph computes as before and the file
// needs no special feature. A plan finds those, and keeps the weights narrow.

#ifndef TARN_API_NARROW_WEIGHTS_H_
#define TARN_API_NARROW_WEIGHTS_H_

#include "absl/status/status.h"
#include "api/tarn.h"
#include "engine/graph/graph.h"
#include "engine/graph/optional_inputs.h"

namespace tarn {

// Leaves alone what is too small to matter, and what the type would spoil.
absl::Status NarrowWeights(Graph& graph, WeightType type);

// The same for their graph and defaults, so that a file stores each weight
// once.
absl::Status NarrowWeights(OptionalInputs& optional, WeightType type);

}  // namespace tarn

#endif  // TARN_API_NARROW_WEIGHTS_H_
