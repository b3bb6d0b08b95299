#include "engine/compiler/rebuild.h"

#include <vector>

#include "engine/base/status.h"

namespace tarn {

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
  Vars operands;
  for (const Node& node : source.nodes()) {
    operands.clear();
    for (const Var* input : node.inputs) operands.push_back(twin_of(input));
    builder.SetOrigin(node.origin);
    const int first_new_var = graph.var_count();
    const absl::StatusOr<Vars> results = builder.ApplyAll(
        options.adjust ? options.adjust(node.op) : node.op, operands);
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
