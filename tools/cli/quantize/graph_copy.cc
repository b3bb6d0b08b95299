#include "tools/cli/quantize/graph_copy.h"

#include <string>

#include "engine/base/status.h"

namespace tarn {

GraphCopy::GraphCopy(const Graph& source)
    : graph_(source.limits()), builder_(graph_), twins_(source.var_count()) {
  for (const std::string& name : source.dim_names()) builder_.Dim(name);
  for (const Var* input : source.inputs()) {
    twins_[input->id] = builder_.Input(input->name, input->desc);
  }
}

Var*& GraphCopy::operator[](const Var* var) {
  Var*& twin = twins_[var->id];
  if (twin == nullptr && var->is_constant()) {
    twin = builder_.Constant(*var->desc.value);
    twin->name = var->name;
  }
  return twin;
}

Vars GraphCopy::InputsOf(const Node& node) {
  Vars inputs;
  for (const Var* input : node.inputs) inputs.push_back((*this)[input]);
  return inputs;
}

absl::Status GraphCopy::Copy(const Node& node, VarsView inputs) {
  builder_.SetOrigin(node.origin);
  TARN_ASSIGN_OR_RETURN(const Vars outputs, builder_.ApplyAll(node.op, inputs));
  for (size_t i = 0; i < outputs.size(); ++i)
    twins_[node.outputs[i]->id] = outputs[i];
  return absl::OkStatus();
}

absl::StatusOr<Graph> GraphCopy::Finish() && {
  TARN_RETURN_IF_ERROR(builder_.status());
  graph_.RemoveDeadCode();
  return std::move(graph_);
}

}  // namespace tarn
