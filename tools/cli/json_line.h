// The --json reports of `run` and `check`, a line each. Scripts depend on their
// keys, which docs/cli.md lists: a key may be added, but never renamed or
// removed.

#ifndef TARN_TOOLS_CLI_JSON_LINE_H_
#define TARN_TOOLS_CLI_JSON_LINE_H_

#include <string>

#include "tools/cli/check_report.h"
#include "tools/cli/run_report.h"

namespace tarn {

std::string ToJsonLine(const RunReport& report);
std::string ToJsonLine(const CheckReport& report);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_JSON_LINE_H_
