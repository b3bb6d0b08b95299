#include "engine/io/tflite/variables.h"

#include <algorithm>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/graph/variable.h"

namespace tarn {

Var* TfliteVariables::Add(GraphBuilder& builder, const std::string& name,
                          Var* initial) {
  const Origin reader = builder.origin();
  builder.SetOrigin({name, std::string(Variable::kName)});
  Var* variable = builder.Apply(Variable{}, {initial});
  builder.SetOrigin(reader);
  return variable;
}

void TfliteVariables::Keep(Var* variable, Var* value) {
  std::erase_if(next_values_,
                [&](const auto& kept) { return kept.first == variable; });
  next_values_.emplace_back(variable, value);
}

absl::Status TfliteVariables::Initialize(const std::string& name, Var* value) {
  Resource& resource = resources_[name];
  if (!value->is_constant() || resource.value != nullptr) {
    return Unsupported("variable ", Quote(name),
                       " must get a constant, before any other use");
  }
  resource.initial = value;
  return absl::OkStatus();
}

Var* TfliteVariables::Read(GraphBuilder& builder, const std::string& name,
                           absl::FunctionRef<Var*()> zeros) {
  Resource& resource = resources_[name];
  if (resource.value != nullptr) return resource.value;
  Var* variable = Add(builder, name,
                      resource.initial != nullptr ? resource.initial : zeros());
  if (builder.status().ok()) resource.value = resource.variable = variable;
  return variable;
}

void TfliteVariables::Assign(const std::string& name, Var* value) {
  Resource& resource = resources_[name];
  resource.value = value;
  if (resource.variable != nullptr) Keep(resource.variable, value);
}

Var* TfliteVariables::KeepAll(GraphBuilder& builder, Var* output) const {
  for (const auto& [variable, value] : next_values_)
    output = builder.Apply(KeepVariable{}, {output, variable, value});
  return output;
}

}  // namespace tarn
