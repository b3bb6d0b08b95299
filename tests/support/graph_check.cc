#include "tests/support/graph_check.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <map>
#include <random>
#include <utility>

#include "absl/strings/str_join.h"
#include "engine/base/status.h"
#include "engine/compiler/model.h"
#include "engine/compiler/runner.h"
#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "engine/runtime/session.h"
#include "tests/support/allocation_count.h"
#include "tests/support/rewrite_measure.h"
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

// Seeded tensors, of seeded sizes and ranks where the graph leaves them open.
// The sizes are not sure to suit its operators. Half are alike, as many must
// be.
std::vector<Tensor> InputsOfSeededSizes(const Graph& graph, uint64_t seed) {
  constexpr int64_t kSizes[] = {1, 2, 3, 4, 5, 6, 8, 12, 16};
  std::mt19937_64 random(seed);
  const int64_t common = kSizes[random() % std::size(kSizes)];
  const auto any_size = [&] {
    return random() % 2 == 0 ? common : kSizes[random() % std::size(kSizes)];
  };
  std::map<int64_t, int64_t> named;
  std::vector<Tensor> inputs;
  for (const Var* input : graph.inputs()) {
    Dims dims = input->desc.shape.value_or(Dims(random() % 5, kOpenDim));
    for (int64_t& dim : dims) {
      if (dim == kOpenDim) dim = any_size();
      if (IsOpen(dim)) dim = named.emplace(dim, any_size()).first->second;
    }
    Tensor value = RandomTensor(input->desc.dtype, dims, inputs.size());
    // Where shapes are open, such a vector may be one.
    if (value.dtype() == DType::kI64 && value.rank() == 1 &&
        !HasStaticInputs(graph)) {
      std::generate_n(value.mutable_data<int64_t>(), value.size(), any_size);
    }
    inputs.push_back(value);
  }
  return inputs;
}

// Whatever `before` accepts, `after` must accept and answer alike.
void ExpectSameOutputs(const Graph& before, const Graph& after) {
  const bool is_static = HasStaticInputs(before);
  const int attempts = is_static ? 1 : 500;
  const int enough = is_static ? 1 : 6;
  int compared = 0;
  absl::Status refusal;
  for (int seed = 0; seed < attempts && compared < enough; ++seed) {
    const std::vector<Tensor> inputs = InputsOfSeededSizes(before, seed);
    const auto expected = RunEagerly(before, inputs);
    if (!expected.ok()) {
      refusal = expected.status();
      continue;
    }
    std::string shapes = "inputs";
    for (const Tensor& input : inputs) shapes += " " + ToString(input.dims());
    SCOPED_TRACE(shapes);
    const auto actual = RunEagerly(after, inputs);
    ASSERT_TRUE(Succeeds(actual.status()));
    for (size_t i = 0; i < expected->size(); ++i) {
      EXPECT_TRUE(Close((*actual)[i], (*expected)[i])) << "output " << i;
    }
    ++compared;
  }
  EXPECT_GT(compared, 0) << "the graph runs on no seeded input: " << refusal;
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
  std::vector<Dims> shapes(outputs.size());
  for (int run = 0; run < 2; ++run) {
    session.Reseed(0);
    for (Tensor& output : outputs) {
      std::memset(output.mutable_data(), 0xff, output.bytes());
    }
    const int64_t allocations = AllocationCount();
    const absl::Status status =
        session.RunBounded(input_views, output_views, absl::MakeSpan(shapes));
    EXPECT_EQ(AllocationCount() - allocations, 0) << "Run allocates";
    EXPECT_TRUE(Succeeds(status));
    EXPECT_TRUE(Succeeds(CheckEqualSizes(session)));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorView found =
        TensorView::Plain(outputs[i].dtype(), shapes[i], outputs[i].data());
    outputs[i] =
        Must(Tensor::Copy(found.dtype, found.dims, found.data, found.bytes()));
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
                          ApplyHook(node.op, operands));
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

Catalog WithRewrites(Catalog catalog, absl::Span<const Rewrite> rewrites) {
  catalog.rewrites.assign(rewrites.begin(), rewrites.end());
  return catalog;
}

std::string Rewritten(absl::string_view text, const Catalog& catalog,
                      absl::Span<const Rewrite> rewrites) {
  const Graph before = Must(ParseGraph(text, catalog));
  Graph graph = Must(ParseGraph(text, catalog));
  // Only the first stage may meet open shapes.
  const Stage last =
      HasStaticInputs(graph) ? Stage::kSchedule : Stage::kSimplify;
  const Catalog tested = WithRewrites(catalog, rewrites);
  ApplyMeasured(tested, last, graph);
  const std::string after = ToString(graph);
  SCOPED_TRACE(after);
  ApplyMeasured(tested, last, graph);
  EXPECT_EQ(ToString(graph), after) << "a second pass changes the graph";
  ExpectSameOutputs(before, graph);
  return Operators(graph);
}

void ExpectUnchanged(absl::string_view text, const Catalog& catalog,
                     absl::Span<const Rewrite> rewrites) {
  EXPECT_EQ(Rewritten(text, catalog, rewrites),
            Operators(Must(ParseGraph(text, catalog))));
}

std::vector<Tensor> RunChecked(const std::shared_ptr<const Plan>& plan,
                               absl::Span<const Tensor> inputs) {
  std::vector<Tensor> alone = RunPlan(plan, inputs, 1);
  const std::vector<Tensor> threaded = RunPlan(plan, inputs, 2);
  for (size_t i = 0; i < alone.size(); ++i) {
    EXPECT_TRUE(Identical(threaded[i], alone[i])) << "threaded output " << i;
  }
  return alone;
}

absl::Status CheckEqualSizes(const Session& session) {
  const Plan& plan = session.plan();
  std::map<int64_t, int64_t> sizes;
  for (const Step& step : plan.steps) {
    // What follows may not have run.
    if (step.flow.kind != Flow::Kind::kNone) break;
    for (const auto* operands : {&step.inputs, &step.outputs}) {
      for (const Placement& x : *operands) {
        for (size_t i = 0; x.shape != kStaticShape && i < x.dims.size(); ++i) {
          const int64_t code = plan.shapes[x.shape].open[i];
          const int64_t size = session.ShapeOf(x)[i];
          if (code == kOpenDim ||
              sizes.try_emplace(code, size).first->second == size) {
            continue;
          }
          return Invalid(step.where, ": a size is ", size, " and ",
                         sizes[code]);
        }
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Plan>> PlanWithRoom(
    const Model& model, Bindings bindings, absl::Span<const Tensor> inputs,
    const Target& target) {
  for (int tries = 0; tries < Runner::kMostTries; ++tries) {
    TARN_ASSIGN_OR_RETURN(auto plan,
                          model.MakePlan(bindings, {.target = target}));
    TARN_ASSIGN_OR_RETURN(Session session, Session::Create(plan));
    session.Run(inputs).IgnoreError();
    const std::optional<ExceededBound>& exceeded = session.exceeded_bound();
    if (!exceeded) return plan;
    bindings.max_dims[exceeded->name] = exceeded->needed;
  }
  return absl::InternalError("no bounds are enough");
}

std::shared_ptr<const Plan> CheckPlan(Graph graph, const Catalog& catalog,
                                      double tolerance) {
  SCOPED_TRACE(ToString(graph));
  const std::vector<Tensor> inputs = RandomInputs(graph);
  const std::vector<Tensor> expected = Must(RunEagerly(graph, inputs));
  BoundGraph copy =
      Must(Bind(graph, {}, GraphBuilder::Folding::kFoldConstants));
  ApplyMeasured(catalog, Stage::kSchedule, copy.graph);
  auto plan = Must(Must(Model::Create(std::move(graph), catalog)).MakePlan());
  SCOPED_TRACE(KernelNames(*plan));
  const std::vector<Tensor> actual = RunChecked(plan, inputs);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(Close(actual[i], expected[i], tolerance)) << "output " << i;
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
