#include "tools/cli/workload.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "tools/cli/inputs.h"
#include "tools/cli/note.h"
#include "tools/cli/stopwatch.h"

namespace tarn {
namespace {

bool HasOpenInput(const absl::StatusOr<Graph>& graph) {
  return graph.ok() &&
         std::ranges::any_of(graph->inputs(), [](const Var* input) {
           return !input->desc.is_static();
         });
}

}  // namespace

absl::StatusOr<Workload> Workload::Open(const WorkloadOptions& options) {
  const Stopwatch stopwatch;
  TARN_ASSIGN_OR_RETURN(const Model model,
                        LoadModel(options.model_path, options.load));
  Workload workload(model, options);
  workload.load_seconds_ = stopwatch.seconds();
  for (const std::string& warning : model.warnings())
    Note(options.model_path, ": warning: ", warning);

  // --dim and --shape come first, as they decide the size of a picture.
  std::optional<Graph> bound;
  if (!options.bindings.dims.empty() || !options.bindings.shapes.empty()) {
    TARN_ASSIGN_OR_RETURN(bound, workload.InferShapes());
  }
  TARN_ASSIGN_OR_RETURN(workload.bindings_.values,
                        ReadInputs(bound ? *bound : model.graph(),
                                   options.inputs, options.preprocessing));
  return workload;
}

const Tensor* Workload::Input(const std::string& name) const {
  const auto found = bindings_.values.find(name);
  return found == bindings_.values.end() ? nullptr : &found->second;
}

absl::Status Workload::CheckAllInputsGiven() const {
  const Graph& graph = model_.graph();
  std::vector<std::string> missing;
  for (const Var* input : graph.inputs()) {
    if (Input(input->name) != nullptr) continue;
    missing.push_back(absl::StrCat(Quote(input->name), " (",
                                   ToString(input->desc, graph.dim_names()),
                                   ")"));
  }
  if (missing.empty()) return absl::OkStatus();
  return InModel(Invalid("no value for input ", absl::StrJoin(missing, ", "),
                         "; give one with -i NAME=FILE"));
}

absl::StatusOr<std::shared_ptr<const Plan>> Workload::MakePlan() const {
  if (!tuning_.is_wanted()) return MakePlan(PlanOptions());
  TARN_ASSIGN_OR_RETURN(TuningFile file, TuningFile::Open(tuning_));
  TARN_ASSIGN_OR_RETURN(auto plan, MakePlan({.tuning_cache = &file.cache(),
                                             .tune = tuning_.tune,
                                             .threads = threads_}));
  if (tuning_.tune) TARN_RETURN_IF_ERROR(file.Save());
  return plan;
}

absl::StatusOr<std::shared_ptr<const Plan>> Workload::MakePlan(
    const PlanOptions& options) const {
  auto plan = InModel(model_.MakePlan(bindings_, options));
  if (plan.ok() || !HasOpenInput(InferShapes())) return plan;
  return Invalid(plan.status().message(),
                 " (--dim NAME=N, --shape INPUT=1x3x224x224 or -i FILE)");
}

absl::StatusOr<Session> Workload::MakeSession() const {
  TARN_ASSIGN_OR_RETURN(auto plan, MakePlan());
  return InModel(Session::Create(std::move(plan), {.threads = threads_}));
}

}  // namespace tarn
