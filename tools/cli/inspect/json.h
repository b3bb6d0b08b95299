// `tarn inspect --json`. docs/inspect.md lists its keys.

#ifndef TARN_TOOLS_CLI_INSPECT_JSON_H_
#define TARN_TOOLS_CLI_INSPECT_JSON_H_

#include <string>

#include "engine/runtime/plan.h"
#include "tools/cli/inspect/outline.h"

namespace tarn {

// `plan` may be null.
std::string ToJson(const Outline& outline, const Plan* plan, int threads);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_INSPECT_JSON_H_
