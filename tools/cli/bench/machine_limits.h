// The two ceilings over any kernel on one core, measured in the instruction set
// that kernels use: how fast it multiplies and adds, and how fast it reads main
// memory.

#ifndef TARN_TOOLS_CLI_BENCH_MACHINE_LIMITS_H_
#define TARN_TOOLS_CLI_BENCH_MACHINE_LIMITS_H_

#include "absl/status/statusor.h"

namespace tarn {

struct MachineLimits {
  double gflop_per_s = 0;  // In f32. A multiply-add counts as two.
  double gb_per_s = 0;
};

// The best of several tries. Takes 128 MiB, for a fraction of a second.
absl::StatusOr<MachineLimits> MeasureMachineLimits();

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_BENCH_MACHINE_LIMITS_H_
