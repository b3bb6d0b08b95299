#include "tools/cli/command_line.h"

#include <CLI/CLI.hpp>
#include <climits>
#include <cmath>
#include <filesystem>
#include <functional>
#include <sstream>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "api/tarn.h"
#include "engine/base/quote.h"
#include "tools/cli/run/output_file.h"
#include "tools/cli/workload/limit_flags.h"
#include "tools/files/paths.h"
#include "tools/files/wav.h"

namespace tarn {
namespace {

constexpr int kMaxRuns = 10'000'000;

constexpr char kExamples[] = R"(Examples:
  tarn inspect model.onnx
  tarn convert model.onnx -o model.tarn --labels labels.txt --preset imagenet
  tarn run model.tarn -i photo.jpg

`tarn SUBCOMMAND --help` lists a subcommand's flags.)";

constexpr char kRunExamples[] = R"(Examples:
  tarn run model.tarn -i photo.jpg
  tarn run model.onnx -i photo.jpg --preset imagenet --labels labels.txt
  tarn run model.onnx -i ids=ids.npy mask=mask.npy -o outputs.npz
  tarn run model.tarn -i photos/ --json -o results/)";

constexpr char kCheckExamples[] = R"(Examples:
  tarn check model.onnx -i inputs.npz --expect outputs.npz
  tarn check model.tarn -i x.npy --expect y.npy --atol 1e-2
  tarn check model.onnx --expect test_data_set_0/)";

constexpr char kConvertExamples[] = R"(Examples:
  tarn convert model.onnx -o model.tarn --labels labels.txt --preset imagenet
  tarn convert model.onnx -o model.tarn --pack --dim batch=1
  tarn convert model.tarn -o model.tarn --weights int4 --metadata version=3)";

constexpr char kQuantizeExamples[] = R"(Examples:
  tarn quantize model.onnx -i photos/ --preset imagenet -o small.tarn
  tarn quantize model.tarn -i samples/ -o small.tarn --max-error 0.02 --json)";

constexpr char kInspectExamples[] = R"(Examples:
  tarn inspect model.onnx
  tarn inspect model.onnx --plan --why --dim batch=1
  tarn inspect model.onnx --dot | dot -Tsvg > model.svg
  tarn inspect model.onnx --html -o plan.html)";

constexpr char kBenchExamples[] = R"(Examples:
  tarn bench model.onnx --dim batch=1 --threads 2
  tarn bench model.tarn -i photo.jpg --profile)";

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
      if (!absl::SimpleAtoi(size, &dims.emplace_back()) || dims.back() < 0) {
        Reject(flag, form, argument);
      }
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
  if (values.size() != 1 && values.size() != 3) {
    Reject(flag, "X or R,G,B", argument);
  }
  return values;
}

// A flag that takes one argument each time, and may be repeated.
CLI::Option* AddRepeated(CLI::App& command, const std::string& flag,
                         const std::string& help) {
  return command.add_option(flag)->description(help)->multi_option_policy(
      CLI::MultiOptionPolicy::TakeAll);
}

CLI::Option* AddParsed(CLI::App& command, const std::string& flag,
                       const std::string& form, const std::string& help,
                       const std::function<void(const std::string&)>& parse) {
  return command.add_option_function<std::string>(flag, parse, help)
      ->type_name(form);
}

// An unset shell variable must not pass for a flag that is absent.
CLI::Option* AddPath(CLI::App& command, const std::string& flag,
                     std::string& path, const std::string& help) {
  return AddParsed(command, flag, "FILE", help,
                   [flag, &path](const std::string& text) {
                     if (text.empty()) Reject(flag, "a file name", text);
                     path = text;
                   });
}

// In decimal alone: CLI11 would read 010 as eight.
void AddCount(CLI::App& command, const std::string& flag, int& count, int least,
              int most, const std::string& help) {
  AddParsed(
      command, flag, "N",
      count < least ? help : absl::StrCat(help, " (default ", count, ")"),
      [=, &count](const std::string& text) {
        if (!absl::SimpleAtoi(text, &count) || count < least || count > most)
          Reject(flag, absl::StrCat("a number from ", least, " to ", most),
                 text);
      });
}

double ParseTolerance(const std::string& flag, const std::string& text) {
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !std::isfinite(value) || value < 0) {
    Reject(flag, "a number from 0 up", text);
  }
  return value;
}

void AddTolerance(CLI::App& command, const std::string& flag, double& value,
                  const std::string& help) {
  AddParsed(command, flag, "X", absl::StrCat(help, " (default ", value, ")"),
            [flag, &value](const std::string& text) {
              value = ParseTolerance(flag, text);
            });
}

void AddTarnFileToWrite(CLI::App& command, std::string& out_path) {
  AddParsed(command, "-o", "FILE", "The .tarn file to write",
            [&](const std::string& path) {
              if (path.empty() || absl::EndsWithIgnoreCase(path, ".onnx") ||
                  absl::EndsWithIgnoreCase(path, ".tflite")) {
                Reject("-o", "a name for a .tarn file", path);
              }
              out_path = path;
            })
      ->required();
}

void AddThreads(CLI::App& command, WorkloadOptions& options) {
  AddCount(command, "--threads", options.threads, 1, ThreadPool::kMaxThreads,
           "Threads to run on");
}

void AddSizeByName(CLI::App& command, const std::string& flag,
                   std::map<std::string, int64_t>& sizes,
                   const std::string& help) {
  AddRepeated(command, flag, help)
      ->type_name("NAME=N")
      ->each([flag, &sizes](const std::string& argument) {
        const auto [name, dims] = ParseSizes(flag, "NAME=N", argument);
        if (dims.size() != 1) Reject(flag, "NAME=N", argument);
        if (sizes.emplace(name, dims[0]).first->second != dims[0]) {
          Reject(flag, "one size for each name", argument);
        }
      });
}

void AddShapeFlags(CLI::App& command, Bindings& bindings) {
  AddSizeByName(command, "--dim", bindings.dims, "Bind a named dimension");
  AddSizeByName(command, "--max-dim", bindings.max_dims,
                "Leave a size open, up to this bound");
  AddRepeated(command, "--shape", "Bind an input's whole shape")
      ->type_name("INPUT=1x3x224x224")
      ->each([&](const std::string& argument) {
        const auto [name, dims] =
            ParseSizes("--shape", "INPUT=1x3x224x224", argument);
        if (bindings.shapes.emplace(name, dims).first->second != dims) {
          Reject("--shape", "one shape for each input", argument);
        }
      });
}

void AddStateFlag(CLI::App& command, Bindings& bindings) {
  AddRepeated(
      command, "--state",
      "Feed an output to an input of the next run; * stands for any text")
      ->type_name("OUTPUT=INPUT")
      ->each([&](const std::string& argument) {
        const size_t equals = argument.find('=');
        if (equals == 0 || equals == argument.npos ||
            equals + 1 == argument.size())
          Reject("--state", "OUTPUT=INPUT", argument);
        const std::string input = argument.substr(equals + 1);
        if (bindings.state.emplace(argument.substr(0, equals), input)
                .first->second != input)
          Reject("--state", "one input for each output", argument);
      });
}

void AddPictureFlags(CLI::App& command, PictureFlags& flags) {
  AddParsed(command, "--preset", "imagenet|none",
            "Crop and normalize pictures as for ImageNet, or not",
            [&](const std::string& name) {
              if (name != "imagenet" && name != "none") {
                Reject("--preset", "imagenet or none", name);
              }
              flags.preset =
                  name == "none" ? Preprocessing() : Preprocessing::ImageNet();
            });
  AddParsed(
      command, "--mean", "X|R,G,B", "Subtract this from the scaled picture",
      [&](const std::string& text) {
        flags.mean = ParseChannelValues("--mean", text, /*positive=*/false);
      });
  AddParsed(command, "--std", "X|R,G,B", "Then divide by this",
            [&](const std::string& text) {
              flags.deviation =
                  ParseChannelValues("--std", text, /*positive=*/true);
            });
  AddParsed(command, "--range", "1|255",
            "Scale a picture from 0 to this (default 1)",
            [&](const std::string& text) {
              if (text != "1" && text != "255")
                Reject("--range", "1 or 255", text);
              flags.white = text == "1" ? 1 : 255;
            });
  AddParsed(command, "--fit", "crop|letterbox|stretch",
            "For a picture of other proportions (default crop)",
            [&](const std::string& name) {
              const auto* found = std::ranges::find(kFitNames, name);
              if (found == std::end(kFitNames))
                Reject("--fit", "crop, letterbox or stretch", name);
              flags.fit = static_cast<Fit>(found - kFitNames);
            });
  command.add_flag("--bgr", flags.bgr, "Give a picture's blue first");
}

// The flags of every subcommand.
void AddModelFlags(CLI::App& command, WorkloadOptions& options) {
  command
      .add_option("MODEL", options.model_path, "An ONNX, .tflite or .tarn file")
      ->type_name("")
      ->required();
  command
      .add_option("-i,--input", options.inputs,
                  "A .npy, .npz, .pb, WAV, PNG or JPEG file")
      ->type_name("[NAME=]FILE");
  AddRepeated(command, "--output",
              "Compute this tensor instead of the model's outputs")
      ->type_name("TENSOR")
      ->each([&](const std::string& tensor) {
        options.load.outputs.push_back(tensor);
      });
  AddParsed(command, "--signature", "NAME",
            "Load this signature of a .tflite file",
            [&](const std::string& name) {
              if (name.empty()) Reject("--signature", "a name", name);
              options.load.signature = name;
            });
  AddShapeFlags(command, options.bindings);
  AddPictureFlags(command, options.picture);
  AddCount(command, "--sample-rate", options.sample_rate, kLeastSampleRate,
           kMostSampleRate, "The model's rate for sounds, in Hz");
  AddRepeated(command, "--limit", "Change a limit, as in max_plan_bytes=32G")
      ->type_name("NAME=VALUE")
      ->each([&](const std::string& argument) {
        const absl::Status status =
            SetLimit(argument, options.load.limits, options.file_limits);
        if (!status.ok()) {
          throw CLI::ValidationError(std::string(status.message()));
        }
      });
  command.add_flag_callback(
      "--trust-weights", [&] { options.load.verify_weights = false; },
      "Skip the checksum of a .tarn file's weights");
}

// Those, and the flags of the subcommands that plan for this machine.
void AddPlanFlags(CLI::App& command, WorkloadOptions& options) {
  AddModelFlags(command, options);
  AddThreads(command, options);
  AddParsed(command, "--seed", "N", "For random operators (default 0)",
            [&](const std::string& text) {
              if (!absl::SimpleAtoi(text, &options.seed))
                Reject("--seed", "a whole number from 0 up", text);
            });
  command.add_flag("--tune", options.tuning.tune,
                   "Time the kernels that the tuning cache lacks, and save it");
  AddPath(command, "--tune-cache", options.tuning.path,
          "Use this tuning cache");
}

void AddFlags(CLI::App& command, WorkloadOptions& workload,
              RunOptions& options) {
  AddPlanFlags(command, workload);
  AddStateFlag(command, workload.bindings);
  command.get_option("-i")->description(
      "A .npy, .npz, .pb, WAV, PNG or JPEG file, or a folder of them");
  AddParsed(
      command, "-o", "FILE|FOLDER",
      "Write the outputs to a .npz, .npy, .png or .wav file, or a folder",
      [&](const std::string& path) {
        // out.txt is more likely a mistake than a new folder.
        if (path.empty() || (std::filesystem::path(path).has_extension() &&
                             !NamesOutputFile(path) && !IsFolder(path)))
          Reject("-o", "a name that ends in .npy, .npz, .png, .wav or /", path);
        options.out_path = path;
      });
  AddCount(command, "--top", options.top, 1, INT_MAX,
           "List the N best classes");
  AddPath(command, "--labels", options.labels_path,
          "The classes' names, as lines or JSON");
  command.add_flag("--json", options.json,
                   "Print a line of JSON for each input");
}

void AddFlags(CLI::App& command, WorkloadOptions& workload,
              CheckOptions& options) {
  AddPlanFlags(command, workload);
  command
      .add_option("--expect", options.expected,
                  "A .npz, .npy or .pb file, or a folder of ONNX test data")
      ->type_name("[NAME=]FILE")
      ->required();
  AddTolerance(command, "--rtol", options.tolerance.relative,
               "Relative tolerance");
  AddTolerance(command, "--atol", options.tolerance.absolute,
               "Absolute tolerance");
  AddTolerance(command, "--steps", options.tolerance.steps,
               "Tolerance for integers");
  command.add_flag("--json", options.json, "Print JSON");
}

void AddFlags(CLI::App& command, WorkloadOptions& workload,
              ConvertOptions& options) {
  AddModelFlags(command, workload);
  command.get_option("-i")->description(
      "A sample input, whose shape is stored");
  AddTarnFileToWrite(command, options.out_path);
  command.add_flag("--pack", options.pack,
                   "Add weights packed for this machine, to open sooner");
  CLI::Option* weights = AddParsed(
      command, "--weights", "f16|int8|int4", "Round the weights to this type",
      [&](const std::string& name) {
        const auto* found = std::ranges::find(kWeightTypeNames, name);
        if (name.empty() || found == std::end(kWeightTypeNames))
          Reject("--weights", "f16, int8 or int4", name);
        options.weights = static_cast<WeightType>(found - kWeightTypeNames);
      });
  command
      .add_flag_callback(
          "--fp16-weights", [&] { options.weights = WeightType::kF16; },
          "The same as --weights f16")
      ->excludes(weights);
  AddPath(command, "--labels", options.labels_path,
          "Store the classes' names, from lines or JSON");
  AddRepeated(command, "--metadata", "Store free text under a key")
      ->type_name("KEY=VALUE")
      ->each([&](const std::string& argument) {
        const size_t equals = argument.find('=');
        if (equals == 0 || equals == argument.npos) {
          Reject("--metadata", "KEY=VALUE", argument);
        }
        options.properties[argument.substr(0, equals)] =
            argument.substr(equals + 1);
      });
}

void AddFlags(CLI::App& command, WorkloadOptions& workload,
              QuantizeOptions& options) {
  AddModelFlags(command, workload);
  AddThreads(command, workload);
  command.get_option("-i")
      ->description("Typical inputs: a folder of pictures or arrays, or files")
      ->required();
  AddTarnFileToWrite(command, options.out_path);
  AddParsed(command, "--max-error", "X",
            "Keep layers in float until the relative error is at most X, "
            "such as 0.05 for 5%",
            [&](const std::string& text) {
              options.max_error = ParseTolerance("--max-error", text);
            });
  command.add_flag("--json", options.json, "Print JSON");
}

void AddFlags(CLI::App& command, WorkloadOptions& workload,
              InspectOptions& options) {
  AddPlanFlags(command, workload);
  AddStateFlag(command, workload.bindings);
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
  AddPath(command, "-o", options.output_path, "Write to a file, not stdout");
  command.callback([&] {
    options.plan |= options.html;
    for (const char* flag : {"--why", "--tune", "--tune-cache"}) {
      if (command.count(flag) > 0 && !options.plan) {
        throw CLI::RequiresError(flag, "--plan");
      }
    }
  });
}

void AddFlags(CLI::App& command, WorkloadOptions& workload,
              BenchOptions& options) {
  AddPlanFlags(command, workload);
  AddStateFlag(command, workload.bindings);
  AddCount(command, "--runs", options.timing.runs, 1, kMaxRuns, "Timed runs");
  AddCount(command, "--warmup", options.timing.warmup, 0, kMaxRuns,
           "Untimed runs before them");
  command.add_flag("--profile", options.timing.profile,
                   "Also time each step, and the machine's limits");
  command.add_flag("--json", options.json, "Print JSON");
}

// Its flags are declared only once it is named, which spares every process the
// others'.
template <class Options>
void AddCommand(CLI::App& app, CommandLine& line, const char* name,
                const char* help, const char* examples) {
  CLI::App* command = app.add_subcommand(name, help)->footer(examples);
  command->preparse_callback([command, &line](size_t) {
    AddFlags(*command, line.workload, line.command.emplace<Options>());
  });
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

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(int argc, char** argv) {
  CLI::App app("Runs trained neural networks on the CPU.", "tarn");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  app.set_version_flag(
      "--version",
      [] {
        return absl::StrCat("tarn ", TARN_VERSION, " (", InstructionSet(), ")");
      },
      "Show the version and the instruction set in use");

  CommandLine line;
  AddCommand<RunOptions>(app, line, "run", "Run a model on one input or many",
                         kRunExamples);
  AddCommand<CheckOptions>(app, line, "check",
                           "Compare a model's results with expected ones",
                           kCheckExamples);
  AddCommand<ConvertOptions>(app, line, "convert",
                             "Write a model as a .tarn file", kConvertExamples);
  AddCommand<QuantizeOptions>(app, line, "quantize",
                              "Make an int8 model, and say what it loses",
                              kQuantizeExamples);
  AddCommand<InspectOptions>(app, line, "inspect",
                             "Show a model's graph and plan", kInspectExamples);
  AddCommand<BenchOptions>(app, line, "bench", "Time a model", kBenchExamples);
  app.footer(kExamples);
  try {
    app.parse(Arguments(argc, argv));
  } catch (const CLI::ParseError& error) {
    std::ostringstream text;
    if (app.exit(error, text, text) != 0) return Invalid(text.str());
    return CommandLine{.command = Reply{text.str()}};
  }
  if (app.get_subcommands().empty()) return Invalid(app.help());
  return line;
}

}  // namespace tarn
