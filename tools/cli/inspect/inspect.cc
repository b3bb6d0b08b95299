#include "tools/cli/inspect/inspect.h"

#include <filesystem>
#include <memory>

#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "tools/cli/inspect/dot.h"
#include "tools/cli/inspect/html.h"
#include "tools/cli/inspect/json.h"
#include "tools/cli/inspect/outline.h"
#include "tools/cli/inspect/packing.h"
#include "tools/cli/inspect/text.h"
#include "tools/cli/inspect/unsupported_model.h"
#include "tools/cli/print/console.h"
#include "tools/cli/workload/limit_flags.h"
#include "tools/cli/workload/plan_outlook.h"
#include "tools/cli/workload/write_guard.h"
#include "tools/files/file_io.h"

namespace tarn {
namespace {

// `plan` is null unless the options ask for one.
std::string Format(const Outline& outline, const Plan* plan,
                   const WorkloadOptions& workload,
                   const InspectOptions& options) {
  if (options.dot) return ToDot(outline);
  if (options.json) return ToJson(outline, plan, workload.threads);
  if (plan == nullptr) return DescribeOutline(outline);
  if (options.html) {
    const std::string title =
        std::filesystem::path(workload.model_path).filename();
    return ToHtml(title, outline, *plan, workload.threads);
  }
  return DescribeOutline(outline) +
         DescribePlan(outline, *plan, workload.threads, options.why);
}

// The exit status stays 0, and stdout may be going to another program.
void WarnIfImpossible(const PlanOutlook& outlook,
                      const std::string& model_path) {
  if (outlook.verdict != PlanOutlook::Verdict::kImpossible) return;
  Note(Escape(model_path), ": warning: ", outlook.ToString());
}

PlanOutlook OutlookAfter(const absl::Status& refusal,
                         const std::string& model_path) {
  const std::string message = Explain(refusal);
  return {PlanOutlook::Verdict::kImpossible,
          std::string(absl::StripPrefix(message, Escape(model_path) + ": "))};
}

absl::StatusOr<std::string> Inspect(const WorkloadOptions& workload_options,
                                    const InspectOptions& options) {
  const std::string& path = workload_options.model_path;
  const absl::StatusOr<Workload> workload = Workload::Open(workload_options);
  if (!workload.ok()) {
    if (options.plan) return workload.status();
    TARN_ASSIGN_OR_RETURN(
        Outline outline,
        OutlineUnsupportedModel(workload_options, workload.status()));
    outline.planning = OutlookAfter(workload.status(), path);
    WarnIfImpossible(outline.planning, path);
    return Format(outline, /*plan=*/nullptr, workload_options, options);
  }
  TARN_RETURN_IF_ERROR(workload->VerifyWeights());
  TARN_ASSIGN_OR_RETURN(const Graph graph, workload->InferShapes());
  Outline outline = MakeOutline(graph, workload->model().metadata());
  MaxDims max_dims = workload->bindings().max_dims;
  max_dims.insert(outline.metadata.max_dims.begin(),
                  outline.metadata.max_dims.end());
  AddBounds(graph, max_dims, outline);
  TARN_ASSIGN_OR_RETURN(outline.packed_sets,
                        workload->InModel(PackedSetsOf(path)));
  std::shared_ptr<const Plan> plan;
  if (options.plan) {
    // First, so that the weights are never packed twice at once. If this fails,
    // so does the plan, with better advice.
    if (!options.html && !workload_options.tuning.is_wanted()) {
      const auto counts = CountPackedBytes(*workload, outline.packed_sets);
      if (counts.ok()) outline.packed_bytes = *counts;
    }
    TARN_ASSIGN_OR_RETURN(plan, workload->MakePlan());
  } else {
    outline.planning =
        ForeseePlan(workload->model(), graph, workload->bindings());
    WarnIfImpossible(outline.planning, path);
  }
  return Format(outline, plan.get(), workload_options, options);
}

}  // namespace

absl::StatusOr<std::string> InspectCommand(
    const WorkloadOptions& workload_options, const InspectOptions& options) {
  WriteGuard guard(workload_options);
  guard.Writes("-o", options.output_path);
  TARN_RETURN_IF_ERROR(guard.Check());
  TARN_ASSIGN_OR_RETURN(std::string text, Inspect(workload_options, options));
  if (options.output_path.empty()) return text;
  TARN_RETURN_IF_ERROR(
      WithContext(WriteFileAtomically(options.output_path, text),
                  Escape(options.output_path)));
  return "";
}

}  // namespace tarn
