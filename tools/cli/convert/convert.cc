#include "tools/cli/convert/convert.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <system_error>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "engine/compiler/bounds.h"
#include "tools/cli/print/console.h"
#include "tools/cli/print/summary.h"
#include "tools/cli/print/table.h"
#include "tools/cli/workload/plan_outlook.h"
#include "tools/cli/workload/write_guard.h"
#include "tools/files/labels.h"
#include "tools/files/picture_tensor.h"

namespace tarn {
namespace {

// The flags that would close an input's shape.
void AddBindingFlags(const Var* input, const Graph& graph,
                     std::set<std::string>& flags) {
  const std::optional<Dims>& shape = input->desc.shape;
  if (!shape) {
    flags.insert(absl::StrCat("--shape ", Escape(input->name), "=NxN..."));
    return;
  }
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    if (!IsOpen((*shape)[axis])) continue;
    flags.insert(absl::StrCat(
        "--dim ", Escape(NameOfInputBound(graph, input, axis)), "=N"));
  }
}

// Shapes choose the kernels, and so the form in which weights are packed.
void NoteOpenDimensions(const Graph& graph) {
  std::set<std::string> flags;
  for (const Var* input : graph.inputs()) AddBindingFlags(input, graph, flags);
  if (flags.empty()) return;
  Note(
      "--pack guesses the sizes that are open, and they stay open; to pack for "
      "known sizes, add ",
      absl::StrJoin(flags, " "), " or a sample input with -i");
}

// Any axis may count classes, as a segmentation's second does.
absl::Status CheckLabelCount(int64_t count, const Graph& graph) {
  std::vector<std::string> types;
  for (const auto& [name, var] : graph.outputs()) {
    const auto& shape = var->desc.shape;
    if (!shape || MayEqual(ClassCount(*shape), count) ||
        std::ranges::count(*shape, count) > 0)
      return absl::OkStatus();
    types.push_back(absl::StrCat("output ", Quote(name), " is ",
                                 ToString(var->desc, graph.dim_names())));
  }
  return Invalid("it holds ", count, " labels, but ",
                 absl::StrJoin(types, " and "));
}

// A mistake is better found now than by whoever receives the file.
absl::Status CheckTakesPictures(const Graph& graph,
                                const Preprocessing& preprocessing,
                                const QuantizationByName& quantization,
                                const FileLimits& limits) {
  const Picture pixel{.size = {1, 1}, .samples = {0, 0, 0}};
  absl::Status status = Invalid("the model has no input");
  for (const Var* input : graph.inputs()) {
    status =
        WithContext(PictureToTensor(pixel, input->desc, preprocessing, limits,
                                    FindQuantization(quantization, input->name))
                        .status(),
                    "input " + Quote(input->name));
    if (status.ok()) break;
  }
  return WithContext(status, "cannot store the flags for pictures");
}

// The model's own, with what the flags add or replace.
absl::StatusOr<Metadata> MakeMetadata(const Workload& workload,
                                      const Graph& graph,
                                      const WorkloadOptions& workload_options,
                                      const ConvertOptions& options) {
  Metadata metadata = workload.model().metadata();
  for (const auto& [key, value] : options.properties) {
    metadata.properties[key] = value;
  }
  if (workload_options.sample_rate > 0)
    metadata.properties["sample_rate"] =
        absl::StrCat(workload_options.sample_rate);
  if (!options.labels_path.empty()) {
    TARN_ASSIGN_OR_RETURN(metadata.labels, ReadLabels(options.labels_path));
    TARN_RETURN_IF_ERROR(
        WithContext(CheckLabelCount(std::ssize(metadata.labels), graph),
                    Escape(options.labels_path)));
  }
  if (!workload_options.picture.any()) return metadata;
  metadata.preprocessing.reset();
  if (const Preprocessing wanted = workload.preprocessing();
      wanted != Preprocessing()) {
    TARN_RETURN_IF_ERROR(workload.InModel(
        CheckTakesPictures(graph, wanted, metadata.input_quantization,
                           workload_options.file_limits)));
    metadata.preprocessing = wanted;
  }
  return metadata;
}

// Whoever receives the file would be the first to find out otherwise.
void NotePlanOutlook(const PlanOutlook& outlook,
                     const std::string& model_path) {
  using Verdict = PlanOutlook::Verdict;
  if (outlook.verdict == Verdict::kPossible) return;
  Note(Escape(model_path),
       outlook.verdict == Verdict::kImpossible ? ": warning: " : ": ",
       outlook.ToString());
}

// "arm64 and cortex-a53 in half precision".
std::string DescribeTargets(const WorkloadOptions& options) {
  std::vector<std::string> names;
  names.reserve(options.targets.size());
  bool has_half =
      options.targets.empty() && Target::Host().half != HalfMath::kNone;
  for (const auto& [name, target] : options.targets) {
    names.push_back(name);
    has_half |= target.half != HalfMath::kNone;
  }
  return absl::StrCat(
      names.empty() ? InstructionSet() : absl::StrJoin(names, " and "),
      has_half && options.bindings.precision == Precision::kHalf
          ? " in half precision"
          : "");
}

void NoteWritten(const WorkloadOptions& workload_options,
                 const ConvertOptions& options, const Metadata& metadata) {
  std::vector<std::string> facts;
  std::error_code error;
  const auto bytes = std::filesystem::file_size(options.out_path, error);
  if (error) return;  // A pipe or a device.
  facts.push_back(FormatBytes(static_cast<int64_t>(bytes)));
  if (options.weights != WeightType::kUnchanged)
    facts.push_back(absl::StrCat(
        kWeightTypeNames[static_cast<int>(options.weights)], " weights"));
  if (options.pack)
    facts.push_back("packed for " + DescribeTargets(workload_options));
  if (!metadata.labels.empty()) {
    facts.push_back(absl::StrCat(metadata.labels.size(), " labels"));
  }
  if (metadata.preprocessing) facts.emplace_back("picture preprocessing");
  Note(Escape(options.out_path), ": ", absl::StrJoin(facts, ", "));
}

}  // namespace

absl::Status ConvertCommand(const WorkloadOptions& workload_options,
                            const ConvertOptions& options) {
  WriteGuard guard(workload_options);
  guard.Reads(FileRole::kLabels, options.labels_path);
  guard.Writes("-o", options.out_path, /*may_replace=*/FileRole::kTarnModel);
  TARN_RETURN_IF_ERROR(guard.Check());
  TARN_ASSIGN_OR_RETURN(Workload workload, Workload::Load(workload_options));
  TARN_ASSIGN_OR_RETURN(const auto samples,
                        SplitInputArguments(workload.model().graph(),
                                            workload.model().optional_inputs(),
                                            workload_options.inputs));
  TARN_ASSIGN_OR_RETURN(const auto notices, workload.SetInputs(samples));
  for (const Notice& notice : notices) {
    Note(Escape(notice.path), ": ", notice.text);
  }
  for (const Var* input : workload.model().optional_inputs().List()) {
    if (workload.Input(input->name) == nullptr) continue;
    Note("input ", Quote(input->name),
         " keeps its default: -i gives only its shape");
  }
  TARN_ASSIGN_OR_RETURN(const Graph graph, workload.InferShapes());
  TARN_ASSIGN_OR_RETURN(
      const Metadata metadata,
      MakeMetadata(workload, graph, workload_options, options));
  if (options.pack) {
    NoteOpenDimensions(graph);  // Packing makes a plan, or fails.
  } else {
    NotePlanOutlook(ForeseePlan(workload.model(), graph, workload.bindings()),
                    workload_options.model_path);
  }

  SaveOptions saving = {.bindings = workload.bindings(),
                        .pack = options.pack,
                        .metadata = metadata,
                        .weights = options.weights};
  for (const NamedTarget& named : workload_options.targets)
    saving.targets.push_back(named.target);
  absl::Status status = SaveModel(workload.model(), options.out_path, saving);
  if (status.ok()) NoteWritten(workload_options, options, metadata);
  // What is not the new file's fault is the model's.
  if (absl::StartsWith(status.message(), Escape(options.out_path) + ":")) {
    return status;
  }
  return workload.InModel(status);
}

}  // namespace tarn
