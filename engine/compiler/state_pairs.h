// What planning must know of a model's state, which a caller names only as
// pairs of an output and an input.

#ifndef TARN_ENGINE_COMPILER_STATE_PAIRS_H_
#define TARN_ENGINE_COMPILER_STATE_PAIRS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/compiler/bindings.h"
#include "engine/graph/graph.h"
#include "engine/graph/optional_inputs.h"
#include "engine/runtime/plan.h"

namespace tarn {

using StatePairs = std::map<std::string, std::string>;  // Inputs, by output.

// The bound of a cache that has `length` entries, unless the caller sets one.
int64_t UsualCacheBound(int64_t length);

// `pairs`, with each pair of patterns replaced by the names that it matches.
absl::StatusOr<StatePairs> ExpandStatePairs(const Graph& graph,
                                            const StatePairs& pairs);

// The outputs that are an input with more appended, which a caller is likely to
// feed back.
StatePairs GuessStatePairs(const Graph& graph);

struct StateAnalysis {
  bool grows() const;

  std::vector<StateSpec> specs;  // In the order of their inputs.
  // By the names of their bounds: the sizes of inputs that a model joins along
  // an axis, such as the length of a cache and the number of new tokens.
  std::set<std::string> joined_sizes = {};
};

// `pairs` are expanded. An input of `optional` may be state too, and starts
// from its default.
absl::StatusOr<StateAnalysis> AnalyzeState(const Graph& graph,
                                           const OptionalInputs& optional,
                                           const StatePairs& pairs);

// Gives every input of `specs` a shape, and every cache a bound.
void BindState(const Graph& graph, const std::vector<StateSpec>& specs,
               Bindings& bindings);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_STATE_PAIRS_H_
