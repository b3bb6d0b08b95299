#include "tests/plans/variants.h"

#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/graph/branch.h"
#include "engine/graph/builder.h"
#include "engine/graph/loop.h"
#include "ops/elementwise/cast.h"
#include "ops/indexing/gather.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// How a copy differs from its source.
struct Edit {
  std::vector<GraphOutput> outputs;
  // This result becomes an input, or else gives way to `stand_in`.
  const Var* cut = nullptr;
  const Var* stand_in = nullptr;
  std::optional<uint64_t> opening_seed = std::nullopt;
};

// Equal sizes share a name, as a batch does.
TensorDesc Opened(TensorDesc desc, GraphBuilder& builder,
                  std::mt19937_64& random) {
  if (random() % 10 == 0) return {desc.dtype};
  for (int64_t& dim : *desc.shape) {
    if (random() % 2 == 0) continue;
    dim = random() % 4 == 0 ? kOpenDim : builder.Dim(absl::StrCat("n", dim));
  }
  return desc;
}

// Adds the constants and nodes of `source`, whose inputs have their twins.
void CopyNodes(const Graph& source, const Edit& edit, Graph& graph,
               GraphBuilder& builder, Vars& twins) {
  for (const Var& var : source.vars()) {
    if (var.is_constant()) twins[var.id] = builder.Constant(*var.desc.value);
  }
  for (const Node& node : source.nodes()) {
    Vars inputs;
    for (const Var* input : node.inputs) inputs.push_back(twins[input->id]);
    const Vars outputs = Must(builder.ApplyAll(node.op, inputs));
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Var* var = node.outputs[i];
      if (var != edit.cut) {
        twins[var->id] = outputs[i];
      } else if (edit.stand_in != nullptr) {
        twins[var->id] = twins[edit.stand_in->id];
      } else {
        twins[var->id] =
            builder.Input(absl::StrCat("x", graph.inputs().size()), var->desc);
      }
    }
  }
}

// All inputs stay, so that each keeps its seeded values.
Graph Edited(const Graph& source, const Edit& edit) {
  Graph graph;
  GraphBuilder builder(graph);
  std::mt19937_64 random(edit.opening_seed.value_or(0));
  Vars twins(source.var_count());
  for (const Var* input : source.inputs()) {
    twins[input->id] = builder.Input(
        input->name,
        edit.opening_seed ? Opened(input->desc, builder, random) : input->desc);
  }
  CopyNodes(source, edit, graph, builder, twins);
  for (const auto& [name, var] : edit.outputs) {
    builder.Output(name, twins[var->id]);
  }
  graph.RemoveDeadCode();
  return graph;
}

// Each takes away an output or a node, or moves an output up.
std::vector<Edit> Simplifications(const Graph& graph) {
  const std::vector<GraphOutput>& outputs = graph.outputs();
  std::vector<Edit> edits;
  for (size_t i = 0; outputs.size() > 1 && i < outputs.size(); ++i) {
    edits.push_back({outputs});
    edits.back().outputs.erase(edits.back().outputs.begin() + i);
  }
  for (const Node& node : graph.nodes()) {
    Var* result = node.outputs.front();
    if (result->desc.dtype != DType::kF32 || result->uses.empty()) continue;
    edits.insert(edits.begin(), {{{"y", result}}});
    edits.push_back({outputs, result});
    const Var* first = node.inputs.front();
    if (first->desc.dtype == DType::kF32 &&
        first->desc.shape == result->desc.shape) {
      edits.push_back({outputs, result, first});
    }
  }
  return edits;
}

// Builds a graph around `source`, whose inputs it has, and one more.
class Wrapper {
 public:
  explicit Wrapper(const Graph& source) : source_(source) {
    for (const Var* x : source.inputs())
      inputs.push_back(builder.Input(x->name, x->desc));
    two = builder.Input("two", {DType::kI64, Dims{}});
  }

  Vars Call(VarsView arguments) {
    Vars twins(source_.var_count());
    for (size_t i = 0; i < inputs.size(); ++i)
      twins[source_.inputs()[i]->id] = arguments[i];
    CopyNodes(source_, {}, graph, builder, twins);
    Vars results;
    for (const auto& [name, y] : source_.outputs())
      results.push_back(twins[y->id]);
    return results;
  }

  Graph Finish(VarsView results) {
    for (size_t i = 0; i < results.size(); ++i)
      builder.Output(source_.outputs()[i].name, results[i]);
    return std::move(graph);
  }

  Graph graph;
  GraphBuilder builder{graph};
  Vars inputs;
  Var* two;

 private:
  const Graph& source_;
};

size_t SizeOf(const Graph& graph) {
  return graph.nodes().size() + graph.outputs().size();
}

}  // namespace

Graph Clone(const Graph& graph) { return Edited(graph, {graph.outputs()}); }

Graph WithOpenInputs(const Graph& graph, uint64_t seed) {
  return Edited(graph, {.outputs = graph.outputs(), .opening_seed = seed});
}

Graph InBranch(const Graph& graph) {
  Wrapper w(graph);
  Var* holds = w.builder.Apply(Cast{DType::kBool}, {w.two});
  Vars guarded;
  for (Var* x : w.inputs)
    guarded.push_back(w.builder.Apply(Guard{}, {holds, x}));
  Vars results = w.Call(guarded);
  for (size_t i = 0; i < results.size(); ++i) {
    const TensorDesc& y = graph.outputs()[i].var->desc;
    Var* other = w.builder.Constant(RandomTensor(y.dtype, *y.shape, i));
    results[i] = w.builder.Apply(Choose{}, {holds, results[i], other});
  }
  return w.Finish(results);
}

Graph InLoop(const Graph& graph) {
  Wrapper w(graph);
  Var* always = w.builder.Scalar(DType::kBool, 1);
  // The first input is carried, and the body reads the rest from around it.
  const Vars begun =
      Must(w.builder.ApplyAll(LoopBegin{}, {w.two, always, w.inputs[0]}));
  Vars arguments = w.inputs;
  arguments[0] = begun[1];
  Vars ending = {begun[0], w.two, always, begun[1], begun[1]};
  for (Var* item : w.Call(arguments)) ending.push_back(item);
  Vars results = Must(w.builder.ApplyAll(LoopEnd{.carried = 1}, ending));
  results.erase(results.begin());
  for (Var*& stack : results) {
    stack =
        w.builder.Apply(Gather{0}, {stack, w.builder.Scalar(DType::kI64, 1)});
  }
  return w.Finish(results);
}

Graph Shrink(const Graph& graph, absl::FunctionRef<bool(const Graph&)> fails) {
  Graph smallest = Clone(graph);
  for (bool shrank = true; std::exchange(shrank, false);) {
    for (const Edit& edit : Simplifications(smallest)) {
      Graph candidate = Edited(smallest, edit);
      if (SizeOf(candidate) < SizeOf(smallest) && fails(candidate)) {
        smallest = std::move(candidate);
        shrank = true;
        break;
      }
    }
  }
  return smallest;
}

}  // namespace tarn::test
