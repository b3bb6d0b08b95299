// From the arguments of -i to tensors under the model's input names.
//
// An argument is FILE or NAME=FILE, and a file is known by its content. An
// unnamed .npz gives every input that it has an array for. Any other unnamed
// file gives the first input that is still without a value.

#ifndef TARN_TOOLS_CLI_INPUTS_H_
#define TARN_TOOLS_CLI_INPUTS_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/graph/graph.h"
#include "engine/tensor/tensor.h"
#include "tools/files/picture_tensor.h"

namespace tarn {

using TensorsByName = std::map<std::string, Tensor>;

// Each tensor has the type of its input, and a shape that the input allows. Not
// every input need be given. Notes conversions, and what was done to pictures.
absl::StatusOr<TensorsByName> ReadInputs(
    const Graph& graph, absl::Span<const std::string> arguments,
    const Preprocessing& preprocessing);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_INPUTS_H_
