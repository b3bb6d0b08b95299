// Binding the inputs that have defaults; see OptionalInputs.

#ifndef TARN_ENGINE_COMPILER_REPLACE_DEFAULTS_H_
#define TARN_ENGINE_COMPILER_REPLACE_DEFAULTS_H_

#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "engine/compiler/bindings.h"
#include "engine/graph/builder.h"
#include "engine/graph/optional_inputs.h"

namespace tarn {

// What is left for Bind to do, in place of the model's own graph and bindings.
struct ReplacedDefaults {
  Graph graph;
  Bindings bindings;
  // The optional inputs that the graph still has. A default of any size may
  // decide a shape, so their values may too.
  std::set<std::string> inputs;
};

// Nothing if `bindings` name no optional input. One that they give a shape
// stays an input. Any other becomes a constant: their value, or its default.
absl::StatusOr<std::optional<ReplacedDefaults>> ReplaceDefaults(
    const OptionalInputs& optional, const Bindings& bindings,
    GraphBuilder::Folding folding);

// The default of `input` in its own type, which a file may store narrower.
absl::StatusOr<Tensor> DefaultOf(const Var& input, const Tensor& stored);

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_REPLACE_DEFAULTS_H_
