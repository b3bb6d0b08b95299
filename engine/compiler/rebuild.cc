#include "engine/compiler/rebuild.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"
#include "engine/compiler/arrange_flow.h"
#include "engine/compiler/common_steps.h"
#include "engine/graph/variable.h"

namespace tarn {

namespace {

// Takes the markers of variables out of a graph that is being copied.
class VariableExposer {
 public:
  VariableExposer(const Graph& graph, GraphBuilder& builder)
      : graph_(graph), builder_(builder) {}

  // What stands for the node's output, or null if it is no marker.
  Var* Replace(const Node& node, VarsView operands) {
    if (node.op.As<KeepVariable>() != nullptr) {
      const auto kept = std::ranges::find(all_, operands[1], &Exposed::input);
      if (kept != all_.end()) kept->next = operands[2];
      return operands[0];
    }
    if (node.op.As<Variable>() == nullptr) return nullptr;
    std::string name = node.origin.name;
    while (std::ranges::count(graph_.inputs(), name, &Var::name) > 0)
      absl::StrAppend(&name, "_", all_.size());
    Var* input = builder_.Input(name, operands[0]->desc);
    all_.push_back({input, input, *operands[0]->desc.value});
    return input;
  }

  void AddOutputs(std::vector<StateSpec>& specs) {
    for (const auto& [input, next, initial] : all_) {
      std::string name = input->name + " (next)";
      while (std::ranges::count(graph_.outputs(), name, &GraphOutput::name) > 0)
        name += "'";
      builder_.Output(name, next);
      specs.push_back({.input = input->name,
                       .output = name,
                       .dtype = initial.dtype(),
                       .shape = initial.dims(),
                       .initial = initial});
    }
  }

 private:
  struct Exposed {
    Var* input;
    Var* next;
    Tensor initial;
  };

  const Graph& graph_;
  GraphBuilder& builder_;
  std::vector<Exposed> all_;
};

}  // namespace

absl::StatusOr<Graph> Rebuild(const Graph& source,
                              const RebuildOptions& options) {
  Graph graph(source.limits());
  if (options.names_open_sizes) graph.NameOpenSizes();
  GraphBuilder builder(graph, options.folding);
  for (const std::string& name : source.dim_names()) builder.Dim(name);

  Vars twins(source.var_count());
  const auto twin_of = [&](const Var* var) {
    Var*& twin = twins[var->id];
    if (twin == nullptr) {
      twin = builder.Constant(*var->desc.value);
      twin->name = var->name;
    }
    return twin;
  };
  for (size_t i = 0; i < source.inputs().size(); ++i) {
    const Var* input = source.inputs()[i];
    const auto value = options.values.find(input->name);
    if (value == options.values.end() || options.keeps_inputs) {
      twins[input->id] = builder.Input(input->name, options.inputs.empty()
                                                        ? input->desc
                                                        : options.inputs[i]);
    }
    if (value != options.values.end()) {
      twins[input->id] = builder.Constant(value->second);
      if (!options.keeps_inputs) twins[input->id]->name = input->name;
    }
  }
  TARN_RETURN_IF_ERROR(builder.status());

  std::vector<size_t> uses_seen(source.var_count());
  VariableExposer variables(graph, builder);
  CommonSteps common;
  const bool shares_steps =
      options.names_open_sizes &&
      std::ranges::all_of(source.nodes(), [](const Node& node) {
        return FlowKindOf(node.op) == Flow::Kind::kNone;
      });
  Vars operands;
  for (const Node& node : source.nodes()) {
    operands.clear();
    for (const Var* input : node.inputs) operands.push_back(twin_of(input));
    if (Var* exposed = options.variables == nullptr
                           ? nullptr
                           : variables.Replace(node, operands)) {
      twins[node.outputs[0]->id] = exposed;
      continue;
    }
    builder.SetOrigin(node.origin);
    const int first_new_var = graph.var_count();
    const Op op = options.adjust ? options.adjust(node.op) : node.op;
    const absl::StatusOr<Vars> results =
        shares_steps ? common.Apply(builder, op, operands)
                     : builder.ApplyAll(op, operands);
    if (!results.ok()) {
      return WithContext(results.status(), Describe(node.origin));
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Var* twin = (*results)[i];
      if (twin->id >= first_new_var) {
        twin->name = node.outputs[i]->name;
      } else if (twin->is_constant()) {
        twin = builder.Constant(*twin->desc.value);  // Its own, to release.
      }
      twins[node.outputs[i]->id] = twin;
    }
    // A chain of folds holds two of its links at a time, not all.
    for (const Var* input : node.inputs) {
      Var* twin = twins[input->id];
      if (++uses_seen[input->id] == input->uses.size() && !input->is_output() &&
          twin->is_constant() && !twin->is_used()) {
        twin->desc.value.reset();
      }
    }
  }
  for (const GraphOutput& output : source.outputs()) {
    builder.Output(output.name, twin_of(output.var));
  }
  if (options.variables != nullptr) variables.AddOutputs(*options.variables);
  // A file may name a dimension that inference cannot, such as min(512,
  // length). Such names are hints, so a graph that goes on to be rewritten gets
  // none.
  if (options.folding == GraphBuilder::Folding::kKeepNodes) {
    for (const Var& var : source.vars()) {
      Var* twin = twins[var.id];
      if (twin != nullptr && twin->desc.shape && var.desc.shape) {
        AdoptDimNames(*var.desc.shape, *twin->desc.shape);
      }
    }
  }
  return graph;
}

}  // namespace tarn
