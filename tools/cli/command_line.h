// From argv to the options of one subcommand. Only this file's source includes
// CLI11, which is slow to compile. docs/cli.md is the manual.

#ifndef TARN_TOOLS_CLI_COMMAND_LINE_H_
#define TARN_TOOLS_CLI_COMMAND_LINE_H_

#include <string>
#include <variant>

#include "absl/status/statusor.h"
#include "tools/cli/bench.h"
#include "tools/cli/check.h"
#include "tools/cli/convert.h"
#include "tools/cli/inspect.h"
#include "tools/cli/run.h"
#include "tools/cli/workload.h"

namespace tarn {

// The answer to --help or --version.
struct Reply {
  std::string text;
};

struct CommandLine {
  WorkloadOptions workload;
  std::variant<Reply, RunOptions, CheckOptions, ConvertOptions, InspectOptions,
               BenchOptions>
      command;
};

// An error is wrong usage. Its message ends in a newline.
absl::StatusOr<CommandLine> ParseCommandLine(int argc, char** argv);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_COMMAND_LINE_H_
