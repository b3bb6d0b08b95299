// How the arguments of -i become many runs. A folder stands for its files, and
// several files for a model with one input are one run each. A model with more
// inputs takes one folder; its other arguments are the same in every run.

#ifndef TARN_TOOLS_CLI_WORKLOAD_INPUT_SERIES_H_
#define TARN_TOOLS_CLI_WORKLOAD_INPUT_SERIES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/graph/graph.h"
#include "engine/runtime/plan.h"
#include "tools/cli/workload/inputs.h"

namespace tarn {

struct InputSeries {
  // The files of the run for `varying[index]`.
  std::vector<FileArgument> FilesOf(size_t index) const;

  std::vector<FileArgument> varying;  // Empty if there is just one run.
  std::vector<FileArgument> fixed;
  size_t position = 0;  // Where among `fixed` the varying argument stood.
};

// Notes what it leaves out of a folder.
absl::StatusOr<InputSeries> MakeInputSeries(
    const Graph& graph, const OptionalInputs& optional,
    absl::Span<const std::string> arguments,
    absl::Span<const StateSpec> state = {});

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_INPUT_SERIES_H_
