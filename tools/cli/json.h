// The --json reports. Scripts depend on their keys, which docs/cli.md lists: a
// key may be added, but never renamed or removed.

#ifndef TARN_TOOLS_CLI_JSON_H_
#define TARN_TOOLS_CLI_JSON_H_

#include <string>

#include "engine/runtime/plan.h"
#include "tools/cli/bench_report.h"
#include "tools/cli/inspect/outline.h"

namespace tarn {

// For `tarn inspect`. `plan` may be null.
std::string ToJson(const Outline& outline, const Plan* plan, int threads);

// For `tarn bench`.
std::string ToJson(const BenchReport& report);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_JSON_H_
