#include "tools/cli/shared_flags.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "engine/base/cores.h"
#include "tools/cli/flag_kinds.h"
#include "tools/cli/workload/limit_flags.h"
#include "tools/files/wav.h"

namespace tarn {
namespace {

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

void AddSizeByName(CLI::App& command, const std::string& flag,
                   std::map<std::string, int64_t>& sizes,
                   const std::string& help) {
  AddRepeated(command, flag, "NAME=N", help,
              [flag, &sizes](const std::string& argument) {
                const auto [name, dims] = ParseSizes(flag, "NAME=N", argument);
                if (dims.size() != 1) Reject(flag, "NAME=N", argument);
                if (sizes.emplace(name, dims[0]).first->second != dims[0]) {
                  Reject(flag, "one size for each name", argument);
                }
              });
}

void AddShapeFlags(CLI::App& command, Bindings& bindings) {
  AddSizeByName(command, "--dim", bindings.dims,
                "Bind an open dimension, by its name or as INPUT:AXIS");
  AddSizeByName(command, "--max-dim", bindings.max_dims,
                "Leave a size open, up to this bound");
  AddRepeated(command, "--shape", "INPUT=1x3x224x224",
              "Bind an input's whole shape", [&](const std::string& argument) {
                const auto [name, dims] =
                    ParseSizes("--shape", "INPUT=1x3x224x224", argument);
                if (bindings.shapes.emplace(name, dims).first->second != dims) {
                  Reject("--shape", "one shape for each input", argument);
                }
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

}  // namespace

void AddModelFlags(CLI::App& command, WorkloadOptions& options) {
  command
      .add_option("MODEL", options.model_path, "An ONNX, .tflite or .tarn file")
      ->type_name("")
      ->required();
  command
      .add_option("-i,--input", options.inputs,
                  "A .npy, .npz, .pb, WAV, PNG or JPEG file")
      ->type_name("[NAME=]FILE");
  AddRepeated(command, "--output", "TENSOR",
              "Compute this tensor instead of the model's outputs",
              [&](const std::string& tensor) {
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
  AddRepeated(
      command, "--limit", "NAME=VALUE",
      "Change a limit, as in max_plan_bytes=32G",
      [&](const std::string& argument) {
        const absl::Status status =
            SetLimit(argument, options.load.limits, options.file_limits);
        if (!status.ok()) {
          throw CLI::ValidationError("--limit", std::string(status.message()));
        }
      });
  command.add_flag_callback(
      "--trust-weights", [&] { options.load.verify_weights = false; },
      "Skip the checksum of a .tarn file's weights");
}

void AddPlanFlags(CLI::App& command, WorkloadOptions& options) {
  AddModelFlags(command, options);
  AddThreads(command, options);
  AddPrecision(command, options.bindings);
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

void AddThreads(CLI::App& command, WorkloadOptions& options) {
  AddParsed(command, "--threads", "N|fast",
            "Threads to run on, or one for each fast core (default 1)",
            [&threads = options.threads](const std::string& text) {
              if (text == "fast") {
                threads = FastCoreCount();
              } else if (!absl::SimpleAtoi(text, &threads) ||
                         !ThreadPool::CheckSize(threads).ok()) {
                Reject("--threads",
                       absl::StrCat("a number from 1 to ",
                                    ThreadPool::kMaxThreads, ", or fast"),
                       text);
              }
            });
}

void AddStateFlag(CLI::App& command, Bindings& bindings) {
  AddRepeated(
      command, "--state", "OUTPUT=INPUT",
      "Feed an output to an input of the next run; * stands for any text",
      [&](const std::string& argument) {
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

CLI::Option* AddPrecision(CLI::App& command, Bindings& bindings) {
  return AddParsed(command, "--precision", "f32|half",
                   "Allow f16 on Arm, and bf16 on x86-64, where they are "
                   "faster (default f32)",
                   [&](const std::string& name) {
                     if (name != "f32" && name != "half")
                       Reject("--precision", "f32 or half", name);
                     bindings.precision =
                         name == "half" ? Precision::kHalf : Precision::kF32;
                   });
}

CLI::Option* AddTarget(CLI::App& command, std::vector<NamedTarget>& targets,
                       const std::string& help) {
  return AddRepeated(
             command, "--target", "NAME", help,
             [&](const std::string& name) {
               const std::optional<NamedTarget> found = FindTarget(name);
               if (!found)
                 Reject("--target", "one of " + ListTargetNames(), name);
               if (std::ranges::count(targets, found->name,
                                      &NamedTarget::name) == 0)
                 targets.push_back(*found);
             })
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

}  // namespace tarn
