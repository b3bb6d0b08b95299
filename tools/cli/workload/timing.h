// Times a session. A timed run starts and ends with tensors in the model's own
// layout, in buffers that were allocated before.

#ifndef TARN_TOOLS_CLI_WORKLOAD_TIMING_H_
#define TARN_TOOLS_CLI_WORKLOAD_TIMING_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/runtime/session.h"

namespace tarn {

struct StepTiming {
  const Step* step = nullptr;
  Dims output_dims;  // Of its first output, in the run.
  double median_ms = 0;
  double share = 0;  // Of all steps' time, from 0 to 1.
  double gflop_per_s = 0;
  double gb_per_s = 0;
};

struct Timing {
  int runs = 0;
  double median_ms = 0;
  double min_ms = 0;
  double p90_ms = 0;
  double flops = 0;  // At the run's sizes, and for one trip of each loop.
  std::optional<std::vector<StepTiming>> steps;  // With `profile`.
};

struct TimingOptions {
  int warmup = 5;
  int runs = 50;  // At least 1.
  // Also times each step, in further runs that leave the totals undisturbed.
  bool profile = false;
};

absl::StatusOr<Timing> TimeSession(Session& session,
                                   absl::Span<const Tensor> inputs,
                                   const TimingOptions& options);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_WORKLOAD_TIMING_H_
