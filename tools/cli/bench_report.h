// What `tarn bench` found, before it is put as text or as JSON.

#ifndef TARN_TOOLS_CLI_BENCH_REPORT_H_
#define TARN_TOOLS_CLI_BENCH_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "tools/cli/machine_limits.h"
#include "tools/cli/timing.h"

namespace tarn {

struct BenchReport {
  Timing timing;
  double load_ms = 0;  // From opening the model to a session that is ready.
  int64_t arena_bytes = 0;
  int threads = 1;
  std::string instruction_set;
  double flops = 0;                     // Of one run, by the direct method.
  std::optional<MachineLimits> limits;  // With --profile.
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_BENCH_REPORT_H_
