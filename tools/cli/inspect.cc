#include "tools/cli/inspect.h"

#include <memory>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "engine/tensor/layout.h"
#include "tools/cli/dot.h"
#include "tools/cli/json.h"
#include "tools/cli/table.h"

namespace tarn {
namespace {

std::string DescribeGraph(const Graph& graph) {
  const auto type_of = [&](const Var* var) {
    return ToString(var->desc, graph.dim_names());
  };
  Table inputs("ll");
  for (const Var* input : graph.inputs())
    inputs.AddRow({Escape(input->name), type_of(input)});
  Table outputs("ll");
  for (const GraphOutput& output : graph.outputs())
    outputs.AddRow({Escape(output.name), type_of(output.var)});

  // Tensors go by the names that --output takes.
  Table nodes("lll");
  for (const Node& node : graph.nodes()) {
    std::string op = ToString(node.op);
    for (const Var* output : node.outputs) {
      nodes.AddRow({output->name.empty() ? "-" : Escape(output->name),
                    type_of(output), op});
      op = "  (the same node)";
    }
  }
  return absl::StrCat("inputs\n", inputs.Render(), "outputs\n",
                      outputs.Render(), "nodes\n", nodes.Render());
}

std::string DescribePlacement(const Placement& place) {
  return absl::StrCat(ToString(place.dtype, place.dims), " ",
                      DescribeLayout(place.dims, place.strides));
}

std::string DescribeDeclined(const Plan& plan) {
  Table table("rl");
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    for (const std::string& reason : plan.steps[i].declined)
      table.AddRow({absl::StrCat(i), Escape(reason)});
  }
  return "kernels passed over\n" + table.Render();
}

std::string DescribePlan(const Plan& plan, int threads, bool why) {
  Table steps("rlllll");
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = plan.steps[i];
    std::vector<std::string> outputs;
    for (const Placement& output : step.outputs)
      outputs.push_back(DescribePlacement(output));
    steps.AddRow(
        {absl::StrCat(i), step.op, step.kernel, absl::StrJoin(outputs, ", "),
         Escape(step.node),
         std::string(absl::StripPrefix(step.op_with_parameters, step.op))});
  }
  Table memory("lrl");
  memory.AddRow(
      {"arena", FormatBytes(plan.ArenaBytes(threads)), "for each session"});
  memory.AddRow({"  tensors", FormatBytes(plan.tensor_bytes),
                 "the largest live set is " + FormatBytes(plan.live_bytes)});
  memory.AddRow({"  scratch", FormatBytes(plan.ScratchBytes(threads)),
                 absl::StrCat("with --threads ", threads)});
  memory.AddRow(
      {"weights", FormatBytes(plan.weight_bytes), "shared between sessions"});
  return absl::StrCat("steps (", InstructionSet(), ")\n", steps.Render(),
                      why ? DescribeDeclined(plan) : "", "memory\n",
                      memory.Render());
}

}  // namespace

absl::StatusOr<std::string> InspectCommand(
    const WorkloadOptions& workload_options, const InspectOptions& options) {
  TARN_ASSIGN_OR_RETURN(const Workload workload,
                        Workload::Open(workload_options));
  TARN_ASSIGN_OR_RETURN(const Graph graph, workload.InferShapes());
  if (options.dot) return ToDot(graph);

  std::shared_ptr<const Plan> plan;
  if (options.plan) {
    TARN_ASSIGN_OR_RETURN(plan, workload.MakePlan());
  }
  const int threads = workload_options.threads;
  if (options.json) return ToJson(graph, plan.get(), threads);
  return DescribeGraph(graph) +
         (plan ? DescribePlan(*plan, threads, options.why) : "");
}

}  // namespace tarn
