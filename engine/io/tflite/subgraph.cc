#include "engine/io/tflite/subgraph.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "engine/base/status.h"
#include "engine/io/stand_in.h"
#include "engine/io/tflite/lists.h"

namespace tarn {
namespace {

using tflite::BuiltinOperator;

constexpr int64_t kLeftOut = -1;

std::string NameOfOperator(const tflite::OperatorCode& code) {
  const auto builtin =
      std::max(code.builtin_code(),
               static_cast<BuiltinOperator>(code.deprecated_builtin_code()));
  if (builtin == BuiltinOperator::CUSTOM) {
    const absl::string_view custom = tflite::Text(code.custom_code());
    // It must not pass for a builtin, whose names are all in capitals.
    const bool is_distinct = std::ranges::any_of(custom, absl::ascii_islower);
    return absl::StrCat(is_distinct ? "" : "custom ", custom);
  }
  const absl::string_view name = tflite::EnumNameBuiltinOperator(builtin);
  return name.empty() ? absl::StrCat("builtin ", static_cast<int>(builtin))
                      : std::string(name);
}

absl::Status MissingOperator(absl::string_view name) {
  absl::string_view reason;
  if (absl::StartsWith(name, "Flex")) {
    reason = ": it needs TensorFlow; convert with builtin operators alone";
  }
  return Unsupported("the operator is not supported", reason);
}

}  // namespace

absl::StatusOr<std::vector<const tflite::Operator*>> TfliteSubgraph::LiveNodes(
    DimsView wanted) {
  const int64_t tensors = tflite::Length(subgraph_.tensors());
  TARN_RETURN_IF_ERROR(import_.file.SpendEntries(tensors));
  // An index out of range is refused where its tensor is read.
  std::vector<bool> is_needed(tensors + 1);
  const auto place = [&](int64_t i) {
    return i >= 0 && i < tensors ? i : tensors;
  };
  for (const int64_t index : wanted) is_needed[place(index)] = true;

  std::vector<const tflite::Operator*> live;
  for (int64_t i = tflite::Length(subgraph_.operators()) - 1; i >= 0; --i) {
    const tflite::Operator* op = subgraph_.operators()->Get(i);
    TARN_RETURN_IF_ERROR(import_.file.SpendEntries(
        1 + tflite::Length(op->inputs()) + tflite::Length(op->outputs())));
    // One without outputs is there for its effects, such as an assignment.
    bool is_live = tflite::Length(op->outputs()) == 0;
    for (const int64_t index : tflite::Each(op->outputs())) {
      is_live = is_live || is_needed[place(index)];
    }
    if (!is_live) continue;
    live.push_back(op);
    for (const int64_t index : tflite::Each(op->inputs())) {
      is_needed[place(index)] = true;
    }
  }
  std::ranges::reverse(live);
  return live;
}

absl::Status TfliteSubgraph::ImportNodes(DimsView wanted) {
  TARN_ASSIGN_OR_RETURN(const auto live, LiveNodes(wanted));
  for (const tflite::Operator* op : live) TARN_RETURN_IF_ERROR(ImportNode(*op));
  return absl::OkStatus();
}

absl::Status TfliteSubgraph::ImportNode(const tflite::Operator& op) {
  TARN_ASSIGN_OR_RETURN(const tflite::OperatorCode* code,
                        tflite::Entry(import_.file.model().operator_codes(),
                                      op.opcode_index(), "operator code"));
  Origin origin = {.op_type = NameOfOperator(*code)};
  Operands outputs;
  for (const int64_t index : tflite::Each(op.outputs())) {
    TARN_ASSIGN_OR_RETURN(outputs.emplace_back(), values_.Declared(index));
  }
  // A node has no name of its own.
  if (!outputs.empty()) origin.name = outputs[0]->name;
  TARN_RETURN_IF_ERROR(import_.file.SpendEntries(std::ssize(origin.op_type)));
  import_.builder.SetOrigin(origin);

  Operands inputs;
  for (const int64_t index : tflite::Each(op.inputs())) {
    const absl::StatusOr<TfliteValue*> input =
        index == kLeftOut ? nullptr : values_.Defined(index);
    if (!input.ok()) return WithContext(input.status(), Describe(origin));
    inputs.push_back(*input);
    if (*input == nullptr) continue;
    if ((*input)->type.is_variable) {
      import_.forgets_variables |= depth_ > 0;
      // LiteRT would show a later reader the state that an earlier one left.
      if (variable_readers_.try_emplace(index, &op).first->second != &op) {
        return Unsupported(Describe(origin), ": variable tensor ",
                           Quote((*input)->name),
                           " has a second reader, which is not supported");
      }
    }
    // Each reader gets a copy of them.
    TARN_RETURN_IF_ERROR(import_.file.SpendEntries(
        std::ssize((*input)->type.quantization.scales)));
  }
  absl::Status status = Map(op, origin.op_type, inputs, outputs);
  if (absl::IsUnimplemented(status) || absl::IsInvalidArgument(status)) {
    status = Replace(origin, status, inputs, outputs);
  }
  return status.ok() ? status : WithContext(status, Describe(origin));
}

absl::Status TfliteSubgraph::Map(const tflite::Operator& op,
                                 absl::string_view name, const Operands& inputs,
                                 const Operands& outputs) {
  if (name == "STABLEHLO_COMPOSITE" || name == "IF" || name == "WHILE")
    return Inline(op, inputs, outputs);
  if (name == "CALL_ONCE") return CallOnce(op);
  if (name == "VAR_HANDLE" || name == "READ_VARIABLE" ||
      name == "ASSIGN_VARIABLE")
    return UseResource(op, name, inputs, outputs);
  const auto mapping = import_.mappings.find(name);
  if (mapping == import_.mappings.end()) return MissingOperator(name);
  TARN_ASSIGN_OR_RETURN(const absl::string_view options,
                        import_.file.CustomOptions(op));
  return TfliteNode(op, options, inputs, outputs, values_,
                    depth_ == 0 ? &import_.variables : nullptr)
      .Import(*mapping->second);
}

absl::Status TfliteSubgraph::Replace(const Origin& origin,
                                     const absl::Status& failure,
                                     const Operands& inputs,
                                     const Operands& outputs) {
  import_.obstacles.AddNode(origin, failure.message());
  if (import_.obstacles.count() == 1 || absl::IsUnimplemented(failure)) {
    import_.refusal = failure.code();
  }
  GraphBuilder& builder = import_.builder;
  builder.ForgetError();
  builder.SetOrigin(origin);
  if (outputs.empty()) return absl::OkStatus();

  StandIn stand_in = {.op_type = origin.op_type,
                      .reason = std::string(failure.message())};
  for (const TfliteValue* output : outputs) {
    const TfliteType& type = output->type;
    stand_in.outputs.push_back({type.dtype, type.foreign, type.open_shape});
  }
  Vars operands;
  for (TfliteValue* input : inputs) {
    if (input != nullptr && input->is_defined()) {
      operands.push_back(values_.Stored(*input));
    }
  }
  TARN_ASSIGN_OR_RETURN(const Vars vars, builder.ApplyAll(stand_in, operands));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]->is_defined()) continue;
    TARN_RETURN_IF_ERROR(values_.Define(*outputs[i], vars[i], false));
    if (outputs[i]->type.is_complex) outputs[i]->imaginary = vars[i];
  }
  return absl::OkStatus();
}

}  // namespace tarn
