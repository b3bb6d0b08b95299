#include "engine/io/onnx/values.h"

#include <string>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/stand_in.h"

namespace tarn {
namespace {

// Any opset from here on means the same by a Cast between floats.
constexpr int64_t kImpliedOpset = 13;

constexpr bool IsHalf(DType dtype) {
  return dtype == DType::kF16 || dtype == DType::kBF16;
}

int64_t OnnxNumberOf(DType dtype) {
  int64_t number = 1;
  while (DTypeFromOnnx(number) != absl::StatusOr<DType>(dtype)) ++number;
  return number;
}

}  // namespace

OnnxValue* OnnxValues::Add(Var* var) { return AddAs(var->desc.dtype, var); }

OnnxValue* OnnxValues::AddAs(DType dtype, Var* var) {
  OnnxValue& value = values_.emplace_back();
  value.dtype = dtype;
  (var->desc.dtype == dtype ? value.exact : value.wide) = var;
  return &value;
}

absl::Status OnnxValues::Define(absl::string_view name, OnnxValue* value,
                                OnnxScope& scope) {
  if (!scope.names.try_emplace(name, value).second) {
    return Invalid("tensor ", Quote(name), " is defined twice");
  }
  if (value != nullptr && value->any() != nullptr &&
      value->any()->name.empty()) {
    value->any()->name = std::string(name);
  }
  return absl::OkStatus();
}

absl::Status OnnxValues::DefineInitializers(const onnx::Graph& graph,
                                            OnnxScope& scope) {
  for (const onnx::Tensor& tensor : graph.initializer()) {
    values_.push_back({.unread = &tensor});
    TARN_RETURN_IF_ERROR(Define(tensor.name(), &values_.back(), scope));
  }
  for (const onnx::SparseTensor& sparse : graph.sparse_initializer()) {
    values_.push_back({.unread_sparse = &sparse});
    TARN_RETURN_IF_ERROR(
        Define(sparse.values().name(), &values_.back(), scope));
  }
  return absl::OkStatus();
}

absl::Status OnnxValues::ReadInitializer(absl::string_view name,
                                         OnnxValue& value) {
  const absl::StatusOr<Tensor> tensor =
      value.unread != nullptr ? tensors_.Read(*value.unread)
                              : tensors_.Read(*value.unread_sparse);
  if (!tensor.ok()) {
    return WithContext(tensor.status(), "initializer " + Quote(name));
  }
  value = {tensor->dtype(), builder_.Constant(tensor)};
  value.exact->name = std::string(name);
  return absl::OkStatus();
}

absl::StatusOr<OnnxValue*> OnnxValues::Lookup(absl::string_view name,
                                              OnnxScope& scope) {
  if (name.empty()) return nullptr;
  if (const auto entry = scope.names.find(name); entry != scope.names.end()) {
    OnnxValue* value = entry->second;
    if (value == nullptr) return value;
    if (value->any() == nullptr) {
      TARN_RETURN_IF_ERROR(ReadInitializer(name, *value));
    }
    if (value->foreign_type == kUnknownType) {
      return absl::FailedPreconditionError("an input's type is not known");
    }
    if (!value->foreign_type.empty()) {
      return Unsupported("the type ", value->foreign_type, " is not supported");
    }
    return value;
  }
  if (scope.sequences.contains(name)) {
    return Unsupported(
        Quote(name),
        " is a sequence, which only a SequenceAt of the same graph may read");
  }
  if (scope.outer == nullptr) {
    return Invalid("no input, initializer or node gives the tensor ",
                   Quote(name));
  }
  TARN_ASSIGN_OR_RETURN(OnnxValue * value, Lookup(name, *scope.outer));
  // Mappings may need a constant's value, so constants pass unguarded.
  if (scope.condition == nullptr || value == nullptr ||
      value->any()->desc.value) {
    return value;
  }
  TARN_ASSIGN_OR_RETURN(value, Guard(*value, scope));
  return scope.names[name] = value;
}

absl::StatusOr<OnnxValueList> OnnxValues::Apply(const OnnxMapping& mapping,
                                                const onnx::Node& node,
                                                int64_t opset,
                                                OnnxAttributes attributes,
                                                const OnnxValueList& inputs) {
  // Float results have the type of the first float input.
  std::optional<DType> float_type;
  Vars vars(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    OnnxValue& input = *inputs[i];
    if (!float_type && IsFloat(input.dtype)) float_type = input.dtype;
    TARN_ASSIGN_OR_RETURN(vars[i],
                          mapping.takes_half ? Exact(input) : Wide(input));
  }
  ParsedOnnxNode parsed({node, opset, std::move(vars), std::move(attributes),
                         builder_, tensors_});
  TARN_ASSIGN_OR_RETURN(const Vars results, parsed.Import(mapping));

  const bool widened = !mapping.takes_half && float_type && IsHalf(*float_type);
  OnnxValueList outputs(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    if (results[i] == nullptr) continue;
    const bool is_wide = widened && results[i]->desc.dtype == DType::kF32;
    outputs[i] = is_wide ? AddAs(*float_type, results[i]) : Add(results[i]);
  }
  return outputs;
}

absl::StatusOr<OnnxValue*> OnnxValues::Guard(OnnxValue& value,
                                             const OnnxScope& branch) {
  TARN_ASSIGN_OR_RETURN(Var * var,
                        ApplyImplied(kTarnOnnxDomain, "Guard",
                                     {branch.condition->any(), value.any()},
                                     {{"taken_if", branch.taken_if ? 1 : 0}}));
  return AddAs(value.dtype, var);
}

absl::StatusOr<OnnxValue*> OnnxValues::Choose(OnnxValue* condition,
                                              OnnxValue* if_true,
                                              OnnxValue* if_false) {
  if (if_true == nullptr || if_false == nullptr) return nullptr;
  Vars inputs = {condition->any()};
  TARN_ASSIGN_OR_RETURN(inputs.emplace_back(), Wide(*if_true));
  TARN_ASSIGN_OR_RETURN(inputs.emplace_back(), Wide(*if_false));
  TARN_ASSIGN_OR_RETURN(
      Var * var, ApplyImplied(kTarnOnnxDomain, "Choose", inputs, std::nullopt));
  return AddAs(if_true->dtype, var);
}

absl::StatusOr<Var*> OnnxValues::Exact(OnnxValue& value) {
  if (value.exact == nullptr) {
    TARN_ASSIGN_OR_RETURN(value.exact, Cast(value.wide, value.dtype));
  }
  return value.exact;
}

absl::StatusOr<Var*> OnnxValues::Wide(OnnxValue& value) {
  if (!IsHalf(value.dtype)) return value.exact;
  if (value.wide == nullptr) {
    TARN_ASSIGN_OR_RETURN(value.wide, Cast(value.exact, DType::kF32));
  }
  return value.wide;
}

absl::StatusOr<Var*> OnnxValues::Cast(Var* var, DType to) {
  return ApplyImplied("", "Cast", {var}, {{"to", OnnxNumberOf(to)}});
}

absl::StatusOr<Var*> OnnxValues::ApplyImplied(
    absl::string_view domain, const char* op_type, Vars inputs,
    std::optional<IntAttribute> attribute) {
  const OnnxMapping* mapping = operators_.FindMapping(domain, op_type);
  if (mapping == nullptr) return Unsupported("it needs the operator ", op_type);
  onnx::Node node;
  node.set_op_type(op_type);
  node.add_output("result");
  if (attribute) {
    onnx::Attribute& added = *node.add_attribute();
    added.set_name(attribute->name);
    added.set_i(attribute->value);
  }
  ParsedOnnxNode parsed({node, kImpliedOpset, std::move(inputs),
                         ResolveAttributes(node, {}), builder_, tensors_});
  TARN_ASSIGN_OR_RETURN(const Vars results, parsed.Import(*mapping));
  return results.front();
}

}  // namespace tarn
