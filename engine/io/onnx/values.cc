#include "engine/io/onnx/values.h"

#include <string>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/graph/branch.h"
#include "engine/io/stand_in.h"

namespace tarn {
namespace {

// Any opset from here on means the same by a Cast between floats.
constexpr int64_t kImpliedOpset = 13;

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

OnnxValue* OnnxValues::AddNumber(int64_t number) {
  return Add(builder_.Constant(Tensor::Of<int64_t>({}, {number})));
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
  const onnx::Tensor* dense = value.unread;
  const auto packed =
      dense == nullptr ? std::nullopt : PackedOnnxType(dense->data_type());
  const absl::StatusOr<Tensor> tensor =
      packed             ? tensors_.ReadPacked(*dense, packed->bits)
      : dense != nullptr ? tensors_.Read(*dense)
                         : tensors_.Read(*value.unread_sparse);
  if (!tensor.ok()) {
    return WithContext(tensor.status(), "initializer " + Quote(name));
  }
  Var* var = builder_.Constant(tensor);
  if (packed) {
    TARN_ASSIGN_OR_RETURN(
        var, ApplyToVars("Unpack", {var, builder_.Ints(dense->dims())},
                         {{"type", dense->data_type()}}));
  }
  value = {.dtype = var->desc.dtype,
           .exact = var,
           .is_unpacked = packed.has_value()};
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
    return Unsupported(Quote(name), " is a sequence, where a tensor is needed");
  }
  if (scope.outer == nullptr) {
    return Invalid("no input, initializer or node gives the tensor ",
                   Quote(name));
  }
  TARN_ASSIGN_OR_RETURN(OnnxValue * value, Lookup(name, *scope.outer));
  // Mappings may need a constant's value, so constants pass unguarded.
  if (scope.condition == nullptr || value == nullptr ||
      value->any()->desc.value || value->is_unpacked) {
    return value;
  }
  TARN_ASSIGN_OR_RETURN(value, Guard(*value, scope));
  return scope.names[name] = value;
}

absl::StatusOr<OnnxValueList> OnnxValues::LookupAll(
    const std::vector<absl::string_view>& names, OnnxScope& scope) {
  OnnxValueList list;
  list.reserve(names.size());
  for (const absl::string_view name : names) {
    TARN_ASSIGN_OR_RETURN(list.emplace_back(), Lookup(name, scope));
  }
  return list;
}

absl::StatusOr<std::optional<OnnxSequence>> OnnxValues::FindSequence(
    absl::string_view name, OnnxScope& scope) {
  if (const auto own = scope.sequences.find(name); own != scope.sequences.end())
    return own->second;
  if (scope.outer == nullptr || scope.names.contains(name)) return std::nullopt;
  TARN_ASSIGN_OR_RETURN(std::optional<OnnxSequence> sequence,
                        FindSequence(name, *scope.outer));
  if (!sequence || scope.condition == nullptr) return sequence;
  for (OnnxValue*& item : sequence->items) {
    TARN_ASSIGN_OR_RETURN(item, Guard(*item, scope));
  }
  if (sequence->stack != nullptr) {
    TARN_ASSIGN_OR_RETURN(sequence->stack, Guard(*sequence->stack, scope));
  }
  return scope.sequences[name] = *sequence;
}

absl::Status OnnxValues::AppendWide(const OnnxValueList& values, Vars& vars) {
  for (OnnxValue* value : values) {
    if (value == nullptr) return Invalid("a tensor that it needs is left out");
    TARN_ASSIGN_OR_RETURN(vars.emplace_back(), Wide(*value));
  }
  return absl::OkStatus();
}

absl::StatusOr<OnnxValue*> OnnxValues::ApplyImplied(
    const char* op_type, const OnnxValueList& inputs,
    absl::Span<const IntAttribute> attributes) {
  if (inputs.empty()) return Invalid("the sequence is empty");
  Vars vars;
  TARN_RETURN_IF_ERROR(AppendWide(inputs, vars));
  TARN_ASSIGN_OR_RETURN(Var * var, ApplyToVars(op_type, vars, attributes));
  return var->desc.dtype == vars[0]->desc.dtype ? AddAs(inputs[0]->dtype, var)
                                                : Add(var);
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
    // Only a Cast to a narrower type is meant to round.
    if (node.op_type() == "Cast" && IsHalf(inputs[0]->dtype) &&
        inputs[0]->wide != nullptr) {
      const DType to = results[i]->desc.dtype;
      if (to == inputs[0]->dtype || to == DType::kF32) {
        outputs[i] = to == DType::kF32 ? Add(inputs[0]->wide) : inputs[0];
        continue;
      }
    }
    const bool is_wide = widened && results[i]->desc.dtype == DType::kF32;
    outputs[i] = is_wide ? AddAs(*float_type, results[i]) : Add(results[i]);
  }
  return outputs;
}

absl::StatusOr<OnnxValue*> OnnxValues::Guard(OnnxValue& value,
                                             const OnnxScope& branch) {
  TARN_ASSIGN_OR_RETURN(
      const Vars guarded,
      builder_.ApplyAll(tarn::Guard{branch.taken_if},
                        {branch.condition->any(), value.any()}));
  return AddAs(value.dtype, guarded[0]);
}

absl::StatusOr<OnnxValue*> OnnxValues::Choose(OnnxValue* condition,
                                              OnnxValue* if_true,
                                              OnnxValue* if_false) {
  if (if_true == nullptr || if_false == nullptr) return nullptr;
  Vars inputs = {condition->any()};
  TARN_RETURN_IF_ERROR(AppendWide({if_true, if_false}, inputs));
  TARN_ASSIGN_OR_RETURN(const Vars chosen,
                        builder_.ApplyAll(tarn::Choose{}, inputs));
  return AddAs(if_true->dtype, chosen[0]);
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
  return ApplyToVars("Cast", {var}, {{"to", OnnxNumberOf(to)}});
}

absl::StatusOr<Var*> OnnxValues::ApplyToVars(
    const char* op_type, Vars inputs,
    absl::Span<const IntAttribute> attributes) {
  const OnnxMapping* mapping = operators_.FindMapping(kTarnOnnxDomain, op_type);
  if (mapping == nullptr) mapping = operators_.FindMapping("", op_type);
  if (mapping == nullptr) return Unsupported("it needs the operator ", op_type);
  onnx::Node node;
  node.set_op_type(op_type);
  node.add_output("result");
  for (const auto& [name, value] : attributes) {
    onnx::Attribute& added = *node.add_attribute();
    added.set_name(name);
    added.set_i(value);
  }
  ParsedOnnxNode parsed({node, kImpliedOpset, std::move(inputs),
                         ResolveAttributes(node, {}), builder_, tensors_});
  TARN_ASSIGN_OR_RETURN(const Vars results, parsed.Import(*mapping));
  return results.front();
}

}  // namespace tarn
