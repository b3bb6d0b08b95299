// Graphs that are derived from a graph with static shapes.

#ifndef TARN_TESTS_PLANS_VARIANTS_H_
#define TARN_TESTS_PLANS_VARIANTS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "engine/graph/graph.h"

namespace tarn::test {

Graph Clone(const Graph& graph);

// The same graph, with some of its inputs' sizes or ranks left open.
Graph WithOpenInputs(const Graph& graph, uint64_t seed);

// The same answers, from the arm of a branch or from a loop's last trip. The
// graph gets one more input, last: an i64 that must be 2.
Graph InBranch(const Graph& graph);
Graph InLoop(const Graph& graph);

// A small part of `graph` that still `fails`.
Graph Shrink(const Graph& graph, absl::FunctionRef<bool(const Graph&)> fails);

}  // namespace tarn::test

#endif  // TARN_TESTS_PLANS_VARIANTS_H_
