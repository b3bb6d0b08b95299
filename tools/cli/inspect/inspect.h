// `tarn inspect`: shows a model's graph with the shapes that can be known, and
// on request the plan that would run it. Without a plan, it also shows a model
// that Tarn cannot run, and marks why.

#ifndef TARN_TOOLS_CLI_INSPECT_INSPECT_H_
#define TARN_TOOLS_CLI_INSPECT_INSPECT_H_

#include <string>

#include "absl/status/statusor.h"
#include "tools/cli/workload/workload.h"

namespace tarn {

struct InspectOptions {
  bool plan = false;
  bool why = false;
  bool json = false;
  bool dot = false;
  bool html = false;        // Comes with `plan`.
  std::string output_path;  // If not empty, this file takes stdout's place.
};

// Returns the text for stdout.
absl::StatusOr<std::string> InspectCommand(
    const WorkloadOptions& workload_options, const InspectOptions& options);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_INSPECT_INSPECT_H_
