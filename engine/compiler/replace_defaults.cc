#include "engine/compiler/replace_defaults.h"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

// A copy, since the caller may go on to change its own tensor.
absl::StatusOr<Tensor> TakeValue(const Var& input, const Tensor& value) {
  if (value.dtype() != input.desc.dtype ||
      !CheckDims("", input.desc, value.dims()).ok()) {
    return Invalid("input ", Quote(input.name), " is ", ToString(input.desc),
                   ", but was given ", ToString(value.dtype(), value.dims()));
  }
  return Tensor::Copy(value.dtype(), value.dims(), value.data(), value.bytes());
}

}  // namespace

absl::StatusOr<Tensor> DefaultOf(const Var& input, const Tensor& stored) {
  if (stored.dtype() != DType::kF16 || input.desc.dtype != DType::kF32) {
    return stored;
  }
  TARN_ASSIGN_OR_RETURN(const Tensor narrow, stored.Aligned());
  TARN_ASSIGN_OR_RETURN(Tensor wide,
                        Tensor::Allocate(DType::kF32, narrow.dims()));
  std::transform(narrow.data<Float16>(), narrow.data<Float16>() + narrow.size(),
                 wide.mutable_data<float>(),
                 [](Float16 x) { return static_cast<float>(x); });
  return wide;
}

absl::StatusOr<std::optional<ReplacedDefaults>> ReplaceDefaults(
    const OptionalInputs& optional, const Bindings& bindings,
    GraphBuilder::Folding folding) {
  bool names_any = false;
  const auto look_up = [&](const std::string& name) {
    names_any |= optional.defaults.contains(name);
    return optional.CheckMayBeGiven(name);
  };
  for (const auto& [name, shape] : bindings.shapes) {
    TARN_RETURN_IF_ERROR(look_up(name));
  }
  for (const auto& [name, value] : bindings.values) {
    TARN_RETURN_IF_ERROR(look_up(name));
  }
  if (!names_any) return std::nullopt;

  ReplacedDefaults replaced = {.bindings = bindings};
  std::map<std::string, Tensor> constants;
  for (const Var* input : optional.graph.inputs()) {
    const std::string& name = input->name;
    const auto stored = optional.defaults.find(name);
    if (stored == optional.defaults.end()) continue;
    if (bindings.shapes.contains(name)) {
      replaced.inputs.insert(name);
      continue;
    }
    const auto given = replaced.bindings.values.extract(name);
    TARN_ASSIGN_OR_RETURN(constants[name],
                          given ? TakeValue(*input, given.mapped())
                                : DefaultOf(*input, stored->second));
  }
  TARN_ASSIGN_OR_RETURN(replaced.graph,
                        FixInputs(optional.graph, constants, folding));
  return replaced;
}

}  // namespace tarn
