// The `tarn` command: hands the arguments to a subcommand, and turns whatever
// comes of it into an exit status. docs/cli.md is its manual.
//
// Each subcommand has a folder of its name, and none uses another's. They share
// workload/, which has the model and its inputs, and print/.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>
#include <variant>

#include "tools/cli/bench/bench.h"
#include "tools/cli/check/check.h"
#include "tools/cli/command_line.h"
#include "tools/cli/convert/convert.h"
#include "tools/cli/inspect/inspect.h"
#include "tools/cli/print/console.h"
#include "tools/cli/quantize/quantize.h"
#include "tools/cli/run/run.h"
#include "tools/cli/workload/limit_flags.h"

namespace tarn {
namespace {

constexpr int kExitSuccess = 0;
constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

absl::Status PrintResult(const absl::StatusOr<std::string>& result) {
  return result.ok() ? Print(*result) : result.status();
}

struct Dispatch {
  absl::Status operator()(const Reply& reply) const {
    return Print(reply.text);
  }
  absl::Status operator()(const RunOptions& options) const {
    return RunCommand(workload, options);
  }
  absl::Status operator()(const CheckOptions& options) const {
    return CheckCommand(workload, options);
  }
  absl::Status operator()(const ConvertOptions& options) const {
    return ConvertCommand(workload, options);
  }
  absl::Status operator()(const QuantizeOptions& options) const {
    return QuantizeCommand(workload, options);
  }
  absl::Status operator()(const InspectOptions& options) const {
    return PrintResult(InspectCommand(workload, options));
  }
  absl::Status operator()(const BenchOptions& options) const {
    return PrintResult(BenchCommand(workload, options));
  }

  const WorkloadOptions& workload;
};

int Main(int argc, char** argv) {
  const absl::StatusOr<CommandLine> line = ParseCommandLine(argc, argv);
  if (!line.ok()) {
    PrintToStderr(line.status().message());
    return kExitUsage;
  }
  const absl::Status status =
      std::visit(Dispatch{line->workload}, line->command);
  if (status.ok()) return kExitSuccess;
  Note(Explain(status));
  return kExitFailure;
}

// Also for an exception that main cannot catch: one on another thread, or in a
// destructor. It allocates nothing.
[[noreturn]] void ExitAfterException() {
  try {
    if (std::current_exception() != nullptr) throw;
    std::abort();
  } catch (const std::bad_alloc&) {
    PrintToStderr("out of memory\n");
  } catch (const std::exception& error) {
    PrintToStderr("cannot go on: ");
    PrintToStderr(error.what());
    PrintToStderr("\n");
  }
  std::_Exit(kExitFailure);
}

}  // namespace
}  // namespace tarn

int main(int argc, char** argv) {
  // `bazel run` starts in its own tree, but paths are meant from the caller's.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
      folder != nullptr && chdir(folder) != 0) {
    std::perror("cannot enter BUILD_WORKING_DIRECTORY");
    return tarn::kExitFailure;
  }
  // A write past `ulimit -f` then fails as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_terminate(tarn::ExitAfterException);
  try {
    return tarn::Main(argc, argv);
  } catch (...) {
    tarn::ExitAfterException();
  }
}
