// From the arguments of -i to tensors under the model's input names.
//
// An argument is FILE or NAME=FILE, and a file is known by its content. An
// unnamed .npz gives every input that it has an array for, and a .pb the input
// that it names. Any other unnamed file gives the first input that is still
// without a value. An input that has a default is given only by its name.

#ifndef TARN_TOOLS_CLI_WORKLOAD_INPUTS_H_
#define TARN_TOOLS_CLI_WORKLOAD_INPUTS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/image/picture_input.h"
#include "engine/graph/graph.h"
#include "engine/graph/optional_inputs.h"
#include "engine/tensor/tensor.h"
#include "tools/files/file_limits.h"
#include "tools/files/picture_tensor.h"

namespace tarn {

using TensorsByName = std::map<std::string, Tensor>;

// An argument of the form [NAME=]FILE.
struct FileArgument {
  std::optional<std::string> name;
  std::string path;
};

// Both a name and a path may hold '=', so `names` decide where to split, and
// among several readings one whose file exists wins. `role` is "input", say.
absl::StatusOr<FileArgument> SplitFileArgument(
    const std::string& argument, absl::Span<const std::string> names,
    absl::string_view role);

std::vector<std::string> InputNames(const Graph& graph);

// The arguments of -i, split.
absl::StatusOr<std::vector<FileArgument>> SplitInputArguments(
    const Graph& graph, const OptionalInputs& optional,
    absl::Span<const std::string> arguments);

// Whether all that it gives are inputs that have defaults.
bool GivesOnlyOptionalInputs(const FileArgument& argument,
                             const OptionalInputs& optional);

// Something that was done to a file, which the user should hear of.
struct Notice {
  std::string path;
  std::string text;
  bool is_about_picture = false;
};

struct Inputs {
  // Each has the type of its input, and a shape that the input allows.
  TensorsByName tensors;
  std::map<std::string, std::string> paths;  // Of their files.
  std::vector<Notice> notices;
  std::map<std::string, PictureFit> pictures;  // By input.
  int sample_rate = 0;  // Of the sounds, if there are any.
};

// How pictures and sounds become tensors.
struct MediaOptions {
  Preprocessing preprocessing;
  QuantizationByName quantization;
  int sample_rate = 0;  // 0 keeps a file's own.
};

// Not every input need be given.
absl::StatusOr<Inputs> ReadInputs(const Graph& graph,
                                  const OptionalInputs& optional,
                                  absl::Span<const FileArgument> arguments,
                                  const MediaOptions& media,
                                  const FileLimits& limits);

// The error for a file that is none of `formats`: what it is instead.
absl::Status RefuseForeignFile(absl::string_view bytes,
                               absl::string_view formats);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_INPUTS_H_
