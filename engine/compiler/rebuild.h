// Copies a graph by applying each of its nodes again, so that whatever is new
// about the inputs reaches every shape.

#ifndef TARN_ENGINE_COMPILER_REBUILD_H_
#define TARN_ENGINE_COMPILER_REBUILD_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/graph/builder.h"
#include "engine/runtime/plan.h"

namespace tarn {

struct RebuildOptions {
  GraphBuilder::Folding folding;
  Descs inputs = {};  // If empty, they are as before.
  // These inputs are read as constants, and go unless `keeps_inputs`.
  std::map<std::string, Tensor> values = {};
  bool keeps_inputs = true;
  bool names_open_sizes = false;
  // If set, variables become further inputs and outputs, and are listed here.
  std::vector<StateSpec>* variables = nullptr;
  // Gives the operator to apply in place of each.
  std::function<Op(const Op&)> adjust = nullptr;
};

absl::StatusOr<Graph> Rebuild(const Graph& source,
                              const RebuildOptions& options);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_REBUILD_H_
