#include "tools/cli/check/check.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/quote.h"
#include "tools/cli/check/expectations.h"
#include "tools/cli/check/report.h"
#include "tools/cli/print/console.h"
#include "tools/cli/print/name_list.h"
#include "tools/cli/workload/first_notices.h"
#include "tools/cli/workload/input_series.h"
#include "tools/cli/workload/progress_bar.h"
#include "tools/cli/workload/runner.h"
#include "tools/cli/workload/write_guard.h"

namespace tarn {
namespace {

// Loads the model with `names` as further outputs. Those that it cannot give go
// to `unmatched`.
absl::StatusOr<Workload> Expose(const Workload& workload,
                                const std::vector<std::string>& names,
                                std::vector<std::string>& unmatched) {
  const Graph& graph = workload.model().graph();
  std::vector<std::string> outputs = OutputNames(graph);
  std::vector<std::string> all = outputs;
  all.insert(all.end(), names.begin(), names.end());
  if (auto exposed = workload.WithOutputs(all); exposed.ok()) return exposed;

  // A file names more tensors than its graph does: an Identity's, say.
  std::set<std::string> in_graph;
  for (const Var& var : graph.vars()) {
    if (var.producer != nullptr) in_graph.insert(var.name);
  }
  for (const std::string& name : names) {
    const bool exists =
        in_graph.contains(name) || workload.WithOutputs({name}).ok();
    (exists ? outputs : unmatched).push_back(name);
  }
  return workload.WithOutputs(outputs);
}

// Adds a tensor for each output of `workload` that `actual` lacks.
absl::Status Compute(const Workload& workload, TensorsByName& actual) {
  TARN_ASSIGN_OR_RETURN(const auto outputs, WorkloadRunner(workload).Run());
  for (const auto& [name, tensor] : outputs) actual.emplace(name, tensor);
  return absl::OkStatus();
}

// The outputs in the order in which nodes make them, with constants first.
std::vector<GraphOutput> OutputsInGraphOrder(const Graph& graph) {
  std::map<const Node*, size_t> places = {{nullptr, 0}};
  for (const Node& node : graph.nodes()) places.emplace(&node, places.size());
  std::vector<GraphOutput> outputs = graph.outputs();
  std::ranges::stable_sort(outputs, {}, [&](const GraphOutput& output) {
    return places.at(output.var->producer);
  });
  return outputs;
}

absl::StatusOr<CheckReport> Check(const Workload& workload,
                                  absl::Span<const NamedTensor> tensors,
                                  const Tolerance& tolerance) {
  // To expose a tensor undoes fusions, so outputs come from the usual plan.
  TensorsByName actual;
  TARN_RETURN_IF_ERROR(Compute(workload, actual));
  TensorsByName expected;
  std::vector<std::string> inner;
  for (const auto& [name, tensor] : tensors) {
    expected.emplace(name, tensor);
    if (!actual.contains(name)) inner.push_back(name);
  }
  CheckReport report;
  TARN_ASSIGN_OR_RETURN(
      const Workload exposed,
      inner.empty() ? workload : Expose(workload, inner, report.unmatched));
  report.has_intermediates = inner.size() > report.unmatched.size();
  if (report.has_intermediates) TARN_RETURN_IF_ERROR(Compute(exposed, actual));

  std::vector<std::string> unchecked;
  std::set<std::string> seen;
  for (const auto& [name, var] : OutputsInGraphOrder(exposed.model().graph())) {
    if (!seen.insert(name).second) continue;
    if (!expected.contains(name)) {
      unchecked.push_back(name);
      continue;
    }
    TensorCheck check{
        .name = name, .actual = actual.at(name), .expected = expected.at(name)};
    if (var->producer != nullptr) check.node = var->producer->origin;
    check.comparison = Compare(check.actual, check.expected, tolerance);
    report.tensors.push_back(std::move(check));
  }
  if (!unchecked.empty()) {
    Note("nothing is expected of output ", ListNames(unchecked));
  }
  return report;
}

// Plans must be for this machine, so only the arithmetic of --target counts,
// and its caches, which choose between kernels that round differently.
absl::StatusOr<WorkloadOptions> WithArithmeticToJudge(WorkloadOptions options) {
  if (options.bindings.precision != Precision::kHalf) return options;
  NamedTarget judged = {"host", Target::Host()};
  if (!options.targets.empty()) {
    judged.name = options.targets.front().name;
    judged.target.half = options.targets.front().target.half;
    judged.target.caches = options.targets.front().target.caches;
  } else if (judged.target.half == HalfMath::kNone) {
    judged.target.half = HalfMath::kF16;
  }
  if (!HostRuns(judged.target.half)) {
    return Invalid("this processor can neither do nor imitate ",
                   Name(judged.target.half), " arithmetic; check on x86-64",
                   judged.target.half == HalfMath::kF16
                       ? ", or on an Arm core that has it"
                       : " with AVX-512");
  }
  // An imitation's timings say nothing.
  if (judged.target != Target::Host()) options.tuning = {};
  options.targets = {judged};
  return options;
}

// Runs a workload on its present inputs, in half precision and in f32.
class BothPrecisions {
 public:
  explicit BothPrecisions(const Workload& in_half)
      : in_half_(in_half),
        in_f32_(in_half.InF32()),
        half_runner_(in_half_),
        f32_runner_(in_f32_) {}

  absl::Status Run(absl::Span<const FileArgument> files, HalfCost& cost) {
    in_f32_.RestoreInputs(in_half_.bindings().values);
    TARN_ASSIGN_OR_RETURN(const auto expected, f32_runner_.Run());
    TARN_ASSIGN_OR_RETURN(const auto actual, half_runner_.Run());
    cost.Add(files.empty() ? "" : files.front().path, actual, expected);
    return absl::OkStatus();
  }

 private:
  const Workload& in_half_;
  Workload in_f32_;
  WorkloadRunner half_runner_;
  WorkloadRunner f32_runner_;
};

absl::Status AddEachRun(Workload& workload, const InputSeries& series,
                        HalfCost& cost) {
  BothPrecisions both(workload);
  if (series.varying.empty()) {
    TARN_RETURN_IF_ERROR(workload.TakeInputs(series.fixed));
    return both.Run(series.fixed, cost);
  }
  FirstNotices first_notices;
  ProgressBar progress(std::ssize(series.varying));
  for (size_t i = 0; i < series.varying.size(); ++i) {
    progress.Show(static_cast<int64_t>(i));
    TARN_ASSIGN_OR_RETURN(const auto notices,
                          workload.SetInputs(series.FilesOf(i)));
    first_notices.Tell(workload, notices);
    TARN_RETURN_IF_ERROR(WithContext(both.Run({series.varying[i]}, cost),
                                     Escape(series.varying[i].path)));
  }
  return absl::OkStatus();
}

absl::Status CheckAgainstF32(Workload& workload,
                             const WorkloadOptions& workload_options,
                             const CheckOptions& options, WriteGuard& guard) {
  TARN_ASSIGN_OR_RETURN(const InputSeries series,
                        MakeInputSeries(workload.model().graph(),
                                        workload.model().optional_inputs(),
                                        workload_options.inputs));
  guard.Reads(FileRole::kInput, series.varying);  // Now with those in folders.
  TARN_RETURN_IF_ERROR(guard.Check());
  HalfCost cost(workload.target().half, options.max_error);
  TARN_RETURN_IF_ERROR(AddEachRun(workload, series, cost));
  TARN_RETURN_IF_ERROR(Print(options.json
                                 ? OnOneLine({{"passed", cost.passed()},
                                              {"against_f32", cost.ToJson()}})
                                 : cost.ToText()));
  if (cost.passed()) return absl::OkStatus();
  return workload.InModel(
      Invalid("the check failed (--max-error ", options.max_error, ")"));
}

absl::Status CheckAgainstExpected(Workload& workload,
                                  const WorkloadOptions& workload_options,
                                  const CheckOptions& options,
                                  WriteGuard& guard) {
  const bool is_half = workload.bindings().precision == Precision::kHalf;
  const Graph& graph = workload.model().graph();
  TARN_ASSIGN_OR_RETURN(
      const auto given,
      SplitInputArguments(graph, workload.model().optional_inputs(),
                          workload_options.inputs));
  TARN_ASSIGN_OR_RETURN(const auto cases,
                        FindCheckCases(graph, options.expected));
  if (cases.size() > 1 && !given.empty()) {
    return Invalid(Escape(options.expected[0]), ": -i cannot serve ",
                   cases.size(),
                   " test data sets; leave it out, or name one set");
  }
  for (const CheckCase& one : cases) {  // Now with the files in folders.
    guard.Reads(FileRole::kInput, one.inputs);
    guard.Reads(FileRole::kExpected, one.expected);
  }
  TARN_RETURN_IF_ERROR(guard.Check());

  int failures = 0;
  for (const CheckCase& one : cases) {
    TARN_ASSIGN_OR_RETURN(
        const auto expected,
        ReadExpected(graph, one.expected, workload_options.file_limits));
    const std::vector<FileArgument>& files = given.empty() ? one.inputs : given;
    TARN_RETURN_IF_ERROR(workload.TakeInputs(files));
    TARN_ASSIGN_OR_RETURN(CheckReport report,
                          Check(workload, expected, options.tolerance));
    report.source = one.source;
    if (is_half) {
      report.half_cost.emplace(workload.target().half, options.max_error);
      TARN_RETURN_IF_ERROR(
          BothPrecisions(workload).Run(files, *report.half_cost));
    }
    TARN_RETURN_IF_ERROR(Print(options.json ? ToJson(report) : ToText(report)));
    if (!report.passed()) ++failures;
  }
  if (failures == 0) return absl::OkStatus();
  return workload.InModel(Invalid(
      "the check failed",
      cases.size() > 1
          ? absl::StrCat(" for ", failures, " of ", cases.size(), " sets")
          : "",
      " (--rtol ", options.tolerance.relative, " --atol ",
      options.tolerance.absolute, " --steps ", options.tolerance.steps,
      is_half ? absl::StrCat(" --max-error ", options.max_error) : "", ")"));
}

}  // namespace

absl::Status CheckCommand(const WorkloadOptions& workload_options,
                          const CheckOptions& options) {
  WriteGuard guard(workload_options);
  guard.ReadsArguments(FileRole::kExpected, options.expected);
  TARN_RETURN_IF_ERROR(guard.Check());
  TARN_ASSIGN_OR_RETURN(const WorkloadOptions judged,
                        WithArithmeticToJudge(workload_options));
  TARN_ASSIGN_OR_RETURN(Workload workload, Workload::Load(judged));
  return options.expected.empty()
             ? CheckAgainstF32(workload, judged, options, guard)
             : CheckAgainstExpected(workload, judged, options, guard);
}

}  // namespace tarn
