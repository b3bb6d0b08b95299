#include "tests/support/graph_check.h"

#include <cstring>
#include <utility>

#include "absl/strings/str_join.h"
#include "engine/base/status.h"
#include "engine/compiler/model.h"
#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "engine/runtime/session.h"
#include "tests/support/allocation_count.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

std::string Operators(const Graph& graph) {
  return absl::StrJoin(
      graph.nodes(), "; ",
      [](std::string* out, const Node& node) { *out += ToString(node.op); });
}

bool HasStaticInputs(const Graph& graph) {
  return std::ranges::all_of(
      graph.inputs(), [](const Var* input) { return input->desc.is_static(); });
}

// Runs twice, as the second run finds the arena as the first left it.
std::vector<Tensor> RunPlan(const std::shared_ptr<const Plan>& plan,
                            absl::Span<const Tensor> inputs, int threads) {
  Session session = Must(Session::Create(plan, {.threads = threads}));
  std::vector<TensorView> input_views;
  for (const Tensor& input : inputs) input_views.push_back(input.view());
  std::vector<Tensor> outputs;
  std::vector<TensorView> output_views;
  for (const Port& port : plan->outputs) {
    outputs.push_back(Must(Tensor::Allocate(port.dtype, port.dims)));
    output_views.push_back(outputs.back().view());
  }
  for (int run = 0; run < 2; ++run) {
    for (Tensor& output : outputs) {
      std::memset(output.mutable_data(), 0xff, output.bytes());
    }
    const int64_t allocations = AllocationCount();
    const absl::Status status = session.Run(input_views, output_views);
    EXPECT_EQ(AllocationCount() - allocations, 0) << "Run allocates";
    EXPECT_TRUE(Succeeds(status));
  }
  return outputs;
}

}  // namespace

std::vector<Tensor> RandomInputs(const Graph& graph) {
  std::vector<Tensor> inputs;
  for (const Var* input : graph.inputs()) {
    inputs.push_back(
        RandomTensor(input->desc.dtype, *input->desc.shape, inputs.size()));
  }
  return inputs;
}

absl::StatusOr<std::vector<Tensor>> RunEagerly(
    const Graph& graph, absl::Span<const Tensor> inputs) {
  std::vector<Tensor> values(graph.var_count());
  const auto value_of = [&](const Var* var) {
    return var->is_constant() ? *var->desc.value : values[var->id];
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    values[graph.inputs()[i]->id] = inputs[i];
  }
  for (const Node& node : graph.nodes()) {
    std::vector<Tensor> operands;
    for (const Var* input : node.inputs) operands.push_back(value_of(input));
    TARN_ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                          ApplyEagerly(node.op, operands));
    for (size_t i = 0; i < results.size(); ++i) {
      values[node.outputs[i]->id] = results[i];
    }
  }
  std::vector<Tensor> outputs;
  for (const GraphOutput& output : graph.outputs()) {
    outputs.push_back(value_of(output.var));
  }
  return outputs;
}

std::string Rewritten(absl::string_view text, const Catalog& catalog,
                      absl::Span<const Rewrite> rewrites) {
  const Graph before = Must(ParseGraph(text, catalog));
  Graph graph = Must(ParseGraph(text, catalog));
  // Only the first stage may meet open shapes.
  const Stage last =
      HasStaticInputs(graph) ? Stage::kSchedule : Stage::kSimplify;
  for (const Stage stage : {Stage::kSimplify, Stage::kFuse, Stage::kSchedule}) {
    if (stage > last) break;
    EXPECT_TRUE(Succeeds(ApplyRewrites(rewrites, stage, graph)));
  }
  const std::string after = ToString(graph);
  SCOPED_TRACE(after);
  EXPECT_TRUE(Succeeds(ApplyRewrites(rewrites, last, graph)));
  EXPECT_EQ(ToString(graph), after) << "a second pass changes the graph";
  if (HasStaticInputs(graph)) {
    const std::vector<Tensor> inputs = RandomInputs(graph);
    const std::vector<Tensor> expected = Must(RunEagerly(before, inputs));
    const std::vector<Tensor> actual = Must(RunEagerly(graph, inputs));
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(Close(actual[i], expected[i])) << "output " << i;
    }
  }
  return Operators(graph);
}

void ExpectUnchanged(absl::string_view text, const Catalog& catalog,
                     absl::Span<const Rewrite> rewrites) {
  EXPECT_EQ(Rewritten(text, catalog, rewrites),
            Operators(Must(ParseGraph(text, catalog))));
}

std::shared_ptr<const Plan> CheckPlan(Graph graph, const Catalog& catalog,
                                      double tolerance) {
  SCOPED_TRACE(ToString(graph));
  const std::vector<Tensor> inputs = RandomInputs(graph);
  const std::vector<Tensor> expected = Must(RunEagerly(graph, inputs));
  auto plan = Must(Must(Model::Create(std::move(graph), catalog)).MakePlan());
  SCOPED_TRACE(KernelNames(*plan));
  const std::vector<Tensor> alone = RunPlan(plan, inputs, 1);
  const std::vector<Tensor> threaded = RunPlan(plan, inputs, 2);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(Close(alone[i], expected[i], tolerance)) << "output " << i;
    EXPECT_TRUE(Close(threaded[i], alone[i], 0)) << "threaded output " << i;
  }
  return plan;
}

std::shared_ptr<const Plan> CheckPlan(absl::string_view text,
                                      const Catalog& catalog,
                                      double tolerance) {
  return CheckPlan(Must(ParseGraph(text, catalog)), catalog, tolerance);
}

std::string KernelNames(const Plan& plan) {
  return absl::StrJoin(
      plan.steps, "; ",
      [](std::string* out, const Step& step) { *out += step.kernel; });
}

}  // namespace tarn::test
