// Closing a graph's open dimensions.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_COMPILER_BINDINGS_H_
#define TARN_ENGINE_COMPILER_BINDINGS_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "engine/graph/builder.h"
#include "engine/graph/graph.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// What the caller knows of the inputs. Every statement must agree with the
// model and with the others.
struct Bindings {
  // Named dimensions.
  std::map<std::string, int64_t> dims = {};
  // Whole shapes, by input name. They bind the named dimensions in them too.
  std::map<std::string, Dims> shapes = {};
  // Tensors, by input name. Each binds its shape, and its value too if some
  // shape depends on that (a Reshape's target, say).
  std::map<std::string, Tensor> values = {};
};

struct BoundGraph {
  Graph graph;
  // The inputs whose values went into the graph.
  std::map<std::string, Tensor> values;
};

// A copy of `graph`, inferred anew with what `bindings` add. What they leave
// open stays open.
absl::StatusOr<BoundGraph> Bind(const Graph& graph, const Bindings& bindings,
                                GraphBuilder::Folding folding);

// Passes if every shape is static; else says all that is missing.
absl::Status CheckFullyBound(const Graph& graph);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_BINDINGS_H_
