// The operators of resource variables, which streaming models keep state in.

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/tflite/lists.h"
#include "engine/io/tflite/subgraph.h"

namespace tarn {

absl::Status TfliteSubgraph::CallOnce(const tflite::Operator& op) {
  const auto* options = op.builtin_options_as_CallOnceOptions();
  if (options == nullptr || depth_ > 0)
    return Unsupported("it must name a subgraph, and not be within another");
  // All that it assigns must be computed now.
  GraphBuilder folder(import_.graph, GraphBuilder::Folding::kFoldConstants);
  TfliteImport once = {.file = import_.file,
                       .graph = import_.graph,
                       .builder = folder,
                       .conversions = import_.conversions,
                       .variables = import_.variables,
                       .mappings = import_.mappings,
                       .is_initializing = true};
  TARN_RETURN_IF_ERROR(TfliteSubgraph(subgraph_, once)
                           .Call(options->init_subgraph_index(), {})
                           .status());
  if (once.obstacles.count() == 0) return absl::OkStatus();
  return {once.refusal, once.obstacles.Message()};
}

absl::Status TfliteSubgraph::UseResource(const tflite::Operator& op,
                                         absl::string_view name,
                                         const Operands& inputs,
                                         const Operands& outputs) {
  const bool assigns = name == "ASSIGN_VARIABLE";
  const size_t input_count = name == "VAR_HANDLE" ? 0 : assigns ? 2 : 1;
  if (inputs.size() != input_count || outputs.size() != (assigns ? 0 : 1) ||
      std::ranges::count(inputs, nullptr) > 0) {
    return Invalid("it cannot have ", inputs.size(), " inputs and ",
                   outputs.size(), " outputs, or leave one out");
  }
  if (input_count == 0) {
    const auto* options = op.builtin_options_as_VarHandleOptions();
    if (options == nullptr) return Invalid("it names no variable");
    const absl::string_view container = tflite::Text(options->container());
    std::string& resource = outputs[0]->resource;
    resource = absl::StrCat(container, container.empty() ? "" : "/",
                            tflite::Text(options->shared_name()));
    if (resource.empty()) resource = "variable";
    return import_.file.SpendEntries(std::ssize(resource));
  }
  const std::string& resource = inputs[0]->resource;
  TfliteValue& value = *(assigns ? inputs[1] : outputs[0]);
  if (resource.empty() || !value.type.foreign.empty() ||
      value.type.is_complex) {
    return Unsupported("it needs the result of a VAR_HANDLE, and real numbers");
  }
  TfliteVariables& variables = import_.variables;
  if (!assigns) {
    return values_.Define(
        value,
        variables.Read(import_.builder, resource,
                       [&] { return values_.Zeros(value.type); }),
        /*is_channels_first=*/false);
  }
  if (import_.is_initializing)
    return variables.Initialize(resource, values_.Stored(value));
  if (depth_ > 0) {
    return Unsupported("variable ", Quote(resource),
                       " cannot be assigned within a branch or a loop");
  }
  variables.Assign(resource, values_.Stored(value));
  return absl::OkStatus();
}

}  // namespace tarn
