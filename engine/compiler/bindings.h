// Closing a graph's open dimensions.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_ENGINE_COMPILER_BINDINGS_H_
#define TARN_ENGINE_COMPILER_BINDINGS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/base/target.h"
#include "engine/graph/builder.h"
#include "engine/graph/graph.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// What the caller knows of the inputs. Every statement must agree with the
// model and with the others.
//
// An input that has a default is not among a model's inputs, but may be named
// here. A value alone takes the default's place in the plan. A shape makes it
// an input of the plan like any other, after those that have no default.
struct Bindings {
  // By a dimension's name, or as "INPUT:AXIS" if it has none.
  std::map<std::string, int64_t> dims = {};
  // Whole shapes, by input name. They bind the named dimensions in them too.
  std::map<std::string, Dims> shapes = {};
  // Tensors, by input name. Each binds its shape, and its value too if some
  // shape depends on that (a Reshape's target, say).
  std::map<std::string, Tensor> values = {};
  // Sizes that stay open, and the most that each may be in a run. An input's
  // dimension goes by its name, or else as "INPUT:AXIS", and stays open
  // whatever `shapes` and `values` say. A size that the model computes is
  // "NODE:AXIS".
  std::map<std::string, int64_t> max_dims = {};
  // By output, the input that a session feeds it to in the next run. Neither is
  // then among the plan's own. A `*` in both names stands for the same text.
  std::map<std::string, std::string> state = {};
  // Inputs, outputs and state keep their types either way.
  Precision precision = Precision::kF32;
};

struct BoundGraph {
  Graph graph;
  // The inputs whose values went into the graph.
  std::map<std::string, Tensor> values;
};

// A copy of `graph`, inferred anew with what `bindings` add. What they leave
// open stays open. Only a small input's value is bound, or one of `any_size`.
absl::StatusOr<BoundGraph> Bind(const Graph& graph, const Bindings& bindings,
                                GraphBuilder::Folding folding,
                                const std::set<std::string>& any_size = {});

// A copy of `graph` that has `constants` in place of the inputs of those names.
absl::StatusOr<Graph> FixInputs(const Graph& graph,
                                const std::map<std::string, Tensor>& constants,
                                GraphBuilder::Folding folding);

// The small inputs whose values would make some size static, if they were
// bound.
std::vector<std::string> InputsThatDecideShapes(const Graph& graph);

// Passes if every dimension of every input has a size or a bound.
absl::Status CheckInputsAreBounded(const Graph& graph,
                                   const Bindings& bindings);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_BINDINGS_H_
