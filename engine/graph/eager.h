// Running one operator at once, without a graph or a plan.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_GRAPH_EAGER_H_
#define TARN_ENGINE_GRAPH_EAGER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/graph/op.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// Finishes the inference from the tensors themselves, allocates the outputs
// and calls ApplyOnPhysicalTensor.
absl::StatusOr<std::vector<Tensor>> ApplyEagerly(
    const Op& op, absl::Span<const Tensor> inputs);

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_EAGER_H_
