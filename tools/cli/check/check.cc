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

}  // namespace

absl::Status CheckCommand(const WorkloadOptions& workload_options,
                          const CheckOptions& options) {
  WriteGuard guard(workload_options);
  guard.ReadsArguments(FileRole::kExpected, options.expected);
  TARN_RETURN_IF_ERROR(guard.Check());
  TARN_ASSIGN_OR_RETURN(Workload workload, Workload::Load(workload_options));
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
    TARN_RETURN_IF_ERROR(
        workload.TakeInputs(given.empty() ? one.inputs : given));
    TARN_ASSIGN_OR_RETURN(CheckReport report,
                          Check(workload, expected, options.tolerance));
    report.source = one.source;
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
      options.tolerance.absolute, " --steps ", options.tolerance.steps, ")"));
}

}  // namespace tarn
