// `tarn bench`: times a model, as a whole and step by step.

#ifndef TARN_TOOLS_CLI_BENCH_BENCH_H_
#define TARN_TOOLS_CLI_BENCH_BENCH_H_

#include <string>

#include "absl/status/statusor.h"
#include "tools/cli/workload/timing.h"
#include "tools/cli/workload/workload.h"

namespace tarn {

struct BenchOptions {
  TimingOptions timing;
  bool json = false;
};

// Returns the text for stdout. Inputs that no file gives get seeded values.
absl::StatusOr<std::string> BenchCommand(
    const WorkloadOptions& workload_options, const BenchOptions& options);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_BENCH_BENCH_H_
