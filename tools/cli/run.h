// `tarn run`: runs a model once, and writes or shows its outputs.

#ifndef TARN_TOOLS_CLI_RUN_H_
#define TARN_TOOLS_CLI_RUN_H_

#include <string>

#include "absl/status/statusor.h"
#include "tools/cli/workload.h"

namespace tarn {

struct RunOptions {
  std::string out_path;  // Empty, or ends in .npy or .npz.
  int top = 0;           // How many classes to list; 0 for none.
  std::string labels_path;
};

// Returns the text for stdout.
absl::StatusOr<std::string> RunCommand(const WorkloadOptions& workload_options,
                                       const RunOptions& options);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_RUN_H_
