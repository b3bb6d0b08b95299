// Runs a workload on one set of inputs after another. Plans are kept, and made
// again if a size passes its bound.

#ifndef TARN_TOOLS_CLI_WORKLOAD_RUNNER_H_
#define TARN_TOOLS_CLI_WORKLOAD_RUNNER_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/compiler/runner.h"
#include "tools/cli/workload/workload.h"
#include "tools/files/named_tensor.h"

namespace tarn {

class WorkloadRunner {
 public:
  // `workload` must outlive the runner.
  explicit WorkloadRunner(const Workload& workload)
      : workload_(workload),
        state_(workload.model().NewState(workload.state())) {}
  WorkloadRunner(const WorkloadRunner&) = delete;
  WorkloadRunner& operator=(const WorkloadRunner&) = delete;

  // The outputs for the workload's present inputs, each name once.
  absl::StatusOr<std::vector<NamedTensor>> Run();

  int64_t plans_made() const {
    return runner_ ? runner_->plans().plans_made() : 0;
  }

 private:
  void PrepareRunner();

  const Workload& workload_;
  std::shared_ptr<SessionState> state_;
  std::optional<Runner> runner_;
  TensorsByName new_defaults_;  // What its plans hold in place of defaults.
  absl::Status planning_;       // Of the latest plan.
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_RUNNER_H_
