// `tarn run`: runs a model on one input or many, and writes or shows the
// outputs.

#ifndef TARN_TOOLS_CLI_RUN_RUN_H_
#define TARN_TOOLS_CLI_RUN_RUN_H_

#include <string>

#include "absl/status/status.h"
#include "tools/cli/workload/workload.h"

namespace tarn {

struct RunOptions {
  std::string out_path;  // A folder, unless NamesOutputFile says otherwise.
  int top = 0;           // How many classes to list; 0 leaves it to the labels.
  std::string labels_path;
  bool json = false;
};

// Prints as it goes.
absl::Status RunCommand(const WorkloadOptions& workload_options,
                        const RunOptions& options);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_RUN_RUN_H_
