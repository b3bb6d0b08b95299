#include "tools/cli/check.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "engine/base/quote.h"
#include "tools/cli/check_report.h"
#include "tools/cli/console.h"
#include "tools/cli/expectations.h"
#include "tools/cli/json_line.h"
#include "tools/cli/name_list.h"
#include "tools/cli/note.h"
#include "tools/cli/runner.h"
#include "tools/cli/summary.h"
#include "tools/cli/table.h"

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
  TARN_ASSIGN_OR_RETURN(const auto outputs, Runner(workload).Run());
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
  if (!unchecked.empty())
    Note("nothing is expected of output ", ListNames(unchecked));
  return report;
}

std::string Finding(const TensorCheck& check) {
  const Tensor& expected = check.expected;
  if (!check.comparison)
    return "expected " + ToString(expected.dtype(), expected.dims());
  const auto [wrong, worst, error] = *check.comparison;
  std::string text =
      error == 0
          ? "equal"
          : absl::StrFormat("largest error %.3g at %s: %s, expected %s", error,
                            ToString(IndexOf(expected.dims(), worst)),
                            FormatElement(check.actual, worst),
                            FormatElement(expected, worst));
  if (wrong > 0)
    absl::StrAppend(&text, "; ", wrong, " of ", expected.size(), " wrong");
  if (expected.dtype() != check.actual.dtype())
    absl::StrAppend(&text, " (the file holds ", Name(expected.dtype()), ")");
  return text;
}

std::string Describe(const CheckReport& report) {
  Table table("llll");
  for (const TensorCheck& check : report.tensors) {
    table.AddRow({check.passed() ? "ok" : "WRONG", Escape(check.name),
                  ToString(check.actual.dtype(), check.actual.dims()),
                  Finding(check)});
  }
  for (const std::string& name : report.unmatched)
    table.AddRow(
        {"WRONG", Escape(name), "", "the model computes no such tensor"});
  std::string text =
      absl::StrCat(Escape(report.source), ": ",
                   report.passed() ? "passed" : "failed", "\n", table.Render());
  if (const TensorCheck* wrong = report.FirstWrong()) {
    absl::StrAppend(&text, "the first to go wrong is ",
                    wrong->node ? Describe(*wrong->node) + ", which makes "
                                : "the constant ",
                    Quote(wrong->name), "\n");
  }
  return text;
}

}  // namespace

absl::Status CheckCommand(const WorkloadOptions& workload_options,
                          const CheckOptions& options) {
  TARN_ASSIGN_OR_RETURN(Workload workload, Workload::Load(workload_options));
  const Graph& graph = workload.model().graph();
  TARN_ASSIGN_OR_RETURN(const auto given,
                        SplitInputArguments(graph, workload_options.inputs));
  TARN_ASSIGN_OR_RETURN(const auto cases,
                        FindCheckCases(graph, options.expected));
  if (cases.size() > 1 && !given.empty()) {
    return Invalid(Escape(options.expected[0]), ": -i cannot serve ",
                   cases.size(),
                   " test data sets; leave it out, or name one set");
  }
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
    TARN_RETURN_IF_ERROR(
        Print(options.json ? ToJsonLine(report) : Describe(report)));
    if (!report.passed()) ++failures;
  }
  if (failures == 0) return absl::OkStatus();
  return workload.InModel(Invalid(
      "the check failed",
      cases.size() > 1
          ? absl::StrCat(" for ", failures, " of ", cases.size(), " sets")
          : "",
      " (--rtol ", options.tolerance.relative, " --atol ",
      options.tolerance.absolute, ")"));
}

}  // namespace tarn
