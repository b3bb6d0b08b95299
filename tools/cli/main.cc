// The `tarn` command: parses the arguments and hands them to a subcommand.
// docs/cli.md is its manual.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "api/tarn.h"
#include "engine/base/quote.h"
#include "tools/cli/bench.h"
#include "tools/cli/inspect.h"
#include "tools/cli/note.h"
#include "tools/cli/run.h"

namespace tarn {
namespace {

constexpr char kVersion[] = "0.1.0";

constexpr int kExitSuccess = 0;
constexpr int kExitBadInput = 1;
constexpr int kExitUsage = 2;

constexpr int kMaxRuns = 10'000'000;
constexpr int kTopWithLabels = 5;

[[noreturn]] void Reject(const std::string& flag, absl::string_view form,
                         absl::string_view argument) {
  throw CLI::ValidationError(
      flag, absl::StrCat("expected ", form, ", not ", Quote(argument)));
}

// Splits NAME=1x3x224x224. The name may itself hold '='.
std::pair<std::string, Dims> ParseSizes(const std::string& flag,
                                        absl::string_view form,
                                        const std::string& argument) {
  const size_t equals = argument.rfind('=');
  if (equals == argument.npos) Reject(flag, form, argument);
  const std::string sizes = argument.substr(equals + 1);
  Dims dims;
  if (!sizes.empty()) {  // Else the shape of a scalar.
    for (const absl::string_view size : absl::StrSplit(sizes, 'x')) {
      if (!absl::SimpleAtoi(size, &dims.emplace_back()) || dims.back() < 0)
        Reject(flag, form, argument);
    }
  }
  return {argument.substr(0, equals), dims};
}

std::vector<float> ParseChannelValues(const std::string& flag,
                                      const std::string& argument,
                                      bool positive) {
  std::vector<float> values;
  for (const absl::string_view text : absl::StrSplit(argument, ',')) {
    float& value = values.emplace_back();
    if (!absl::SimpleAtof(text, &value) || !std::isfinite(value) ||
        (positive && value <= 0)) {
      Reject(flag, positive ? "positive numbers" : "numbers", argument);
    }
  }
  if (values.size() != 1 && values.size() != 3)
    Reject(flag, "X or R,G,B", argument);
  return values;
}

// A flag that takes one argument each time, and may be repeated.
CLI::Option* AddRepeated(CLI::App& command, const std::string& flag,
                         const std::string& help) {
  return command.add_option(flag)->description(help)->multi_option_policy(
      CLI::MultiOptionPolicy::TakeAll);
}

void AddShapeFlags(CLI::App& command, Bindings& bindings) {
  AddRepeated(command, "--dim", "Bind a named dimension")
      ->type_name("NAME=N")
      ->each([&](const std::string& argument) {
        const auto [name, dims] = ParseSizes("--dim", "NAME=N", argument);
        if (dims.size() != 1) Reject("--dim", "NAME=N", argument);
        if (bindings.dims.emplace(name, dims[0]).first->second != dims[0])
          Reject("--dim", "one size for each name", argument);
      });
  AddRepeated(command, "--shape", "Bind an input's whole shape")
      ->type_name("INPUT=1x3x224x224")
      ->each([&](const std::string& argument) {
        const auto [name, dims] =
            ParseSizes("--shape", "INPUT=1x3x224x224", argument);
        if (bindings.shapes.emplace(name, dims).first->second != dims)
          Reject("--shape", "one shape for each input", argument);
      });
}

// CLI11 applies flags in the order of their declaration, so --mean and --std
// override the preset wherever they stand.
void AddPictureFlags(CLI::App& command, Preprocessing& preprocessing) {
  command
      .add_option_function<std::string>(
          "--preset",
          [&](const std::string& name) {
            if (name != "imagenet") Reject("--preset", "imagenet", name);
            preprocessing = Preprocessing::ImageNet();
          },
          "Crop and normalize pictures as for ImageNet")
      ->type_name("imagenet");
  command
      .add_option_function<std::string>(
          "--mean",
          [&](const std::string& text) {
            preprocessing.mean =
                ParseChannelValues("--mean", text, /*positive=*/false);
          },
          "Subtract this from a picture scaled to [0,1]")
      ->type_name("X|R,G,B");
  command
      .add_option_function<std::string>(
          "--std",
          [&](const std::string& text) {
            preprocessing.deviation =
                ParseChannelValues("--std", text, /*positive=*/true);
          },
          "Then divide by this")
      ->type_name("X|R,G,B");
}

void AddTuningFlags(CLI::App& command, TuningOptions& options) {
  command.add_flag("--tune", options.tune,
                   "Time the kernels that the tuning cache lacks, and save it");
  command
      .add_option_function<std::string>(
          "--tune-cache",
          [&](const std::string& path) {
            if (path.empty()) Reject("--tune-cache", "a file name", path);
            options.path = path;
          },
          "Use this tuning cache")
      ->type_name("FILE");
}

// In decimal alone: CLI11 would read 010 as eight.
void AddCount(CLI::App& command, const std::string& flag, int& count, int least,
              int most, const std::string& help) {
  command
      .add_option_function<std::string>(
          flag,
          [=, &count](const std::string& text) {
            if (!absl::SimpleAtoi(text, &count) || count < least ||
                count > most) {
              Reject(flag, absl::StrCat("a number from ", least, " to ", most),
                     text);
            }
          },
          count < least ? help : absl::StrCat(help, " (default ", count, ")"))
      ->type_name("N");
}

// A subcommand with the flags that all share.
CLI::App& AddCommand(CLI::App& app, const std::string& name,
                     const std::string& help, WorkloadOptions& options) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("MODEL", options.model_path, "An ONNX file")
      ->type_name("")
      ->required();
  command
      .add_option("-i,--input", options.inputs,
                  "A .npy, .npz, PNG or JPEG file")
      ->type_name("[NAME=]FILE");
  AddRepeated(command, "--output",
              "Compute this tensor instead of the model's outputs")
      ->type_name("TENSOR")
      ->each([&](const std::string& tensor) {
        options.load.outputs.push_back(tensor);
      });
  AddCount(command, "--threads", options.threads, 1, ThreadPool::kMaxThreads,
           "Threads to run on");
  AddTuningFlags(command, options.tuning);
  AddShapeFlags(command, options.bindings);
  AddPictureFlags(command, options.preprocessing);
  return command;
}

void AddRunFlags(CLI::App& command, RunOptions& options) {
  command
      .add_option_function<std::string>(
          "-o",
          [&](const std::string& path) {
            if (!absl::EndsWithIgnoreCase(path, ".npy") &&
                !absl::EndsWithIgnoreCase(path, ".npz"))
              Reject("-o", "a name that ends in .npy or .npz", path);
            options.out_path = path;
          },
          "Write the outputs to a .npz or .npy file")
      ->type_name("FILE");
  AddCount(command, "--top", options.top, 1, INT_MAX,
           "List the N best classes");
  command
      .add_option("--labels", options.labels_path,
                  "The classes' names, as lines or JSON")
      ->type_name("FILE");
  command.callback([&] {
    if (options.top == 0 && !options.labels_path.empty())
      options.top = kTopWithLabels;
  });
}

void AddInspectFlags(CLI::App& command, InspectOptions& options) {
  CLI::Option* plan = command.add_flag("--plan", options.plan,
                                       "Also show kernels, layouts and memory");
  CLI::Option* json = command.add_flag("--json", options.json, "Print JSON");
  CLI::Option* dot =
      command.add_flag("--dot", options.dot, "Print the graph for Graphviz")
          ->excludes(plan, json);
  command.add_flag("--html", options.html, "Print the plan as a web page")
      ->excludes(json, dot);
  command.add_flag("--why", options.why,
                   "Say why each step's other kernels were passed over");
  command.add_option("-o", options.output_path, "Write to a file, not stdout")
      ->type_name("FILE");
  command.callback([&] {
    options.plan |= options.html;
    for (const char* flag : {"--why", "--tune", "--tune-cache"}) {
      if (command.count(flag) > 0 && !options.plan)
        throw CLI::RequiresError(flag, "--plan");
    }
  });
}

void AddBenchFlags(CLI::App& command, BenchOptions& options) {
  AddCount(command, "--runs", options.timing.runs, 1, kMaxRuns, "Timed runs");
  AddCount(command, "--warmup", options.timing.warmup, 0, kMaxRuns,
           "Untimed runs before them");
  command.add_flag("--profile", options.timing.profile,
                   "Also time each step, and the machine's limits");
  command.add_flag("--json", options.json, "Print JSON");
}

int Finish(const absl::StatusOr<std::string>& result) {
  if (!result.ok()) {
    Note(result.status().message());
    return kExitBadInput;
  }
  if (std::fwrite(result->data(), 1, result->size(), stdout) !=
          result->size() ||
      std::fflush(stdout) != 0) {
    Note("cannot write to stdout: ", std::strerror(errno));
    return kExitBadInput;
  }
  return kExitSuccess;
}

// Reversed, as CLI11 wants them. `--html page.html` becomes `--html -o
// page.html`: only its ending tells that argument from the model.
std::vector<std::string> Arguments(int argc, char** argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    arguments.emplace_back(argv[i]);
    if (absl::string_view(argv[i - 1]) == "--html" &&
        (absl::EndsWithIgnoreCase(argv[i], ".html") ||
         absl::EndsWithIgnoreCase(argv[i], ".htm"))) {
      arguments.emplace_back("-o");
    }
  }
  return arguments;
}

int Main(int argc, char** argv) {
  CLI::App app("Runs trained neural networks on the CPU.", "tarn");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  app.set_version_flag(
      "--version",
      [] {
        return absl::StrCat("tarn ", kVersion, " (", InstructionSet(), ")");
      },
      "Show the version and the instruction set in use");

  WorkloadOptions workload;
  RunOptions run;
  InspectOptions inspect;
  BenchOptions bench;
  AddRunFlags(AddCommand(app, "run", "Run a model once", workload), run);
  AddInspectFlags(
      AddCommand(app, "inspect", "Show a model's graph and plan", workload),
      inspect);
  AddBenchFlags(AddCommand(app, "bench", "Time a model", workload), bench);
  try {
    app.parse(Arguments(argc, argv));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitSuccess : kExitUsage;
  }

  if (app.got_subcommand("run")) return Finish(RunCommand(workload, run));
  if (app.got_subcommand("inspect"))
    return Finish(InspectCommand(workload, inspect));
  if (app.got_subcommand("bench")) return Finish(BenchCommand(workload, bench));
  std::fputs(app.help().c_str(), stderr);
  return kExitUsage;
}

}  // namespace
}  // namespace tarn

int main(int argc, char** argv) {
  // `bazel run` starts in its own tree, but paths are meant from the caller's.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
      folder != nullptr && chdir(folder) != 0) {
    std::perror("cannot enter BUILD_WORKING_DIRECTORY");
    return tarn::kExitBadInput;
  }
  try {
    return tarn::Main(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("out of memory\n", stderr);
    return tarn::kExitBadInput;
  }
}
