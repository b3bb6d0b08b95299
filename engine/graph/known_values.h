// Values that are known before a run: constant folding, and the shape
// arithmetic that exporters spell with Shape, Gather, Concat and the like. Both
// use the operator's own ApplyOnPhysicalTensor, so there is no second
// implementation to disagree with the first.

#ifndef TARN_ENGINE_GRAPH_KNOWN_VALUES_H_
#define TARN_ENGINE_GRAPH_KNOWN_VALUES_H_

#include "absl/status/status.h"
#include "engine/graph/builder.h"
#include "engine/graph/inference.h"
#include "engine/graph/op.h"

namespace tarn {

// Gives `inferred`'s outputs their values, or partial values, where the inputs
// allow. Outputs past kMaxCarriedElements get them only with `large_too`, and
// never if that would make much more data than it reads, or overdraw `budget`.
absl::Status ComputeKnownValues(const Op& op, Descs inputs, bool large_too,
                                FoldingBudget& budget, Inferred& inferred);

}  // namespace tarn

#endif  // TARN_ENGINE_GRAPH_KNOWN_VALUES_H_
