#include "tools/cli/inspect/inspect.h"

#include <filesystem>
#include <memory>

#include "engine/base/quote.h"
#include "tools/cli/inspect/dot.h"
#include "tools/cli/inspect/html.h"
#include "tools/cli/inspect/json.h"
#include "tools/cli/inspect/outline.h"
#include "tools/cli/inspect/text.h"
#include "tools/cli/inspect/unsupported_model.h"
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
         DescribePlan(*plan, workload.threads, options.why);
}

absl::StatusOr<std::string> Inspect(const WorkloadOptions& workload_options,
                                    const InspectOptions& options) {
  const absl::StatusOr<Workload> workload = Workload::Open(workload_options);
  if (!workload.ok()) {
    if (options.plan) return workload.status();
    TARN_ASSIGN_OR_RETURN(
        const Outline outline,
        OutlineUnsupportedModel(workload_options, workload.status()));
    return Format(outline, /*plan=*/nullptr, workload_options, options);
  }
  TARN_ASSIGN_OR_RETURN(const Graph graph, workload->InferShapes());
  std::shared_ptr<const Plan> plan;
  if (options.plan) {
    TARN_ASSIGN_OR_RETURN(plan, workload->MakePlan());
  }
  return Format(MakeOutline(graph, workload->model().metadata()), plan.get(),
                workload_options, options);
}

}  // namespace

absl::StatusOr<std::string> InspectCommand(
    const WorkloadOptions& workload_options, const InspectOptions& options) {
  TARN_ASSIGN_OR_RETURN(std::string text, Inspect(workload_options, options));
  if (options.output_path.empty()) return text;
  TARN_RETURN_IF_ERROR(
      WithContext(WriteFileAtomically(options.output_path, text),
                  Escape(options.output_path)));
  return "";
}

}  // namespace tarn
