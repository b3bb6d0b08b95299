#include "engine/io/onnx/stand_ins.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/onnx/operators.h"
#include "engine/io/onnx/order.h"
#include "engine/io/onnx/types.h"

namespace tarn {
namespace {

// A tree ensemble keeps its whole model in attributes.
constexpr int kMaxShownElements = 8;
constexpr size_t kMaxShownCharacters = 40;

DeclaredTensor OfElementType(int64_t number) {
  const absl::StatusOr<DType> dtype = DTypeFromOnnx(number);
  if (dtype.ok()) return {.dtype = *dtype};
  if (!absl::IsUnimplemented(dtype.status())) {
    return {.foreign_type = kUnknownType};
  }
  return {.foreign_type = ForeignOnnxTypeName(number)};
}

std::optional<Dims> IfLegal(Dims shape) {
  if (!CheckShape(shape).ok()) return std::nullopt;
  return shape;
}

template <class List>
std::string ShowList(const List& list) {
  if (list.size() > kMaxShownElements) {
    return absl::StrCat("(", list.size(), " values)");
  }
  return absl::StrCat("[", absl::StrJoin(list, ","), "]");
}

std::string ShowValue(const onnx::Attribute& attribute) {
  if (attribute.has_g()) {
    return absl::StrCat("(", attribute.g().node_size(), " nodes)");
  }
  if (attribute.has_t() || attribute.has_sparse_tensor()) return "(a tensor)";
  if (attribute.has_i()) return absl::StrCat(attribute.i());
  if (attribute.has_f()) return absl::StrCat(attribute.f());
  if (attribute.has_s()) {
    return attribute.s().size() <= kMaxShownCharacters
               ? Quote(attribute.s())
               : absl::StrCat("(", attribute.s().size(), " bytes)");
  }
  if (attribute.strings_size() > 0) {
    return absl::StrCat("(", attribute.strings_size(), " strings)");
  }
  return attribute.floats_size() > 0 ? ShowList(attribute.floats())
                                     : ShowList(attribute.ints());
}

std::string ShowAttributes(const onnx::Node& node) {
  return absl::StrJoin(node.attribute(), ", ",
                       [](std::string* out, const onnx::Attribute& attribute) {
                         absl::StrAppend(out, Escape(attribute.name()), "=",
                                         ShowValue(attribute));
                       });
}

// What ONNX's standard says of the two operators that most often end a
// detector, for the many files that declare no inner tensor.
std::optional<DeclaredTensor> StandardOutput(absl::string_view op_type,
                                             VarsView inputs) {
  if (op_type == "NonMaxSuppression") {
    return DeclaredTensor{.dtype = DType::kI64, .shape = Dims{kOpenDim, 3}};
  }
  if (op_type != "NonZero" || inputs.empty()) return std::nullopt;
  const std::optional<Dims>& shape = inputs.front()->desc.shape;
  return DeclaredTensor{
      .dtype = DType::kI64,
      .shape = Dims{shape ? std::ssize(*shape) : kOpenDim, kOpenDim}};
}

DType LikelyOutputType(VarsView inputs) {
  for (const Var* input : inputs) {
    if (IsFloat(input->desc.dtype)) return input->desc.dtype;
  }
  return inputs.empty() ? DType::kF32 : inputs.front()->desc.dtype;
}

}  // namespace

OnnxStandIns::OnnxStandIns(const onnx::Graph& proto, const Graph& graph,
                           GraphBuilder& builder, OnnxValues& values,
                           OnnxScope& scope)
    : graph_(graph), builder_(builder), values_(values), scope_(scope) {
  for (const auto* list : {&proto.output(), &proto.value_info()}) {
    for (const onnx::ValueInfo& info : *list) {
      if (info.has_type()) types_.try_emplace(info.name(), &info.type());
    }
  }
}

DeclaredTensor OnnxStandIns::Declared(const onnx::Type& type) const {
  if (type.has_sequence_type()) return {.foreign_type = "sequence"};
  if (type.has_map_type()) return {.foreign_type = "map"};
  if (type.has_optional_type()) return {.foreign_type = "optional"};
  DeclaredTensor declared = OfElementType(type.tensor_type().elem_type());
  if (!type.tensor_type().has_shape()) return declared;
  Dims shape;
  for (const onnx::Type::Dimension& dim : type.tensor_type().shape().dim()) {
    const auto closed = closed_dims_.find(dim.dim_param());
    if (dim.has_dim_value() && dim.dim_value() >= 0) {
      shape.push_back(dim.dim_value());
    } else {
      shape.push_back(closed == closed_dims_.end() ? kOpenDim : closed->second);
    }
  }
  AdoptDeclaredNames(type, graph_.dim_names(), shape);
  declared.shape = IfLegal(std::move(shape));
  return declared;
}

DeclaredTensor OnnxStandIns::Declared(absl::string_view name) const {
  const auto entry = types_.find(name);
  if (entry == types_.end()) return {.foreign_type = kUnknownType};
  return Declared(*entry->second);
}

OnnxValue* OnnxStandIns::AddValue(Var* var, const DeclaredTensor& declared) {
  OnnxValue* value = values_.Add(var);
  value->foreign_type = declared.foreign_type;
  return value;
}

absl::StatusOr<const OnnxValue*> OnnxStandIns::DefineInput(
    const onnx::ValueInfo& input, const Dims* shape) {
  const auto& dims = input.type().tensor_type().shape().dim();
  for (int axis = 0; axis < dims.size(); ++axis) {
    const std::string& name = dims[axis].dim_param();
    if (name.empty() || name == "?") continue;
    builder_.Dim(name);
    if (shape != nullptr && axis < std::ssize(*shape) &&
        !IsOpen((*shape)[axis])) {
      closed_dims_[name] = (*shape)[axis];
    }
  }
  DeclaredTensor declared = Declared(input.type());
  // An input's declaration is binding, so a senseless one is damage.
  if (declared.foreign_type.empty() || declared.foreign_type == kUnknownType) {
    TARN_RETURN_IF_ERROR(DeclaredInput(input.type(), builder_).status());
  }
  if (shape != nullptr) declared.shape = *shape;
  OnnxValue* value = AddValue(
      builder_.Input(input.name(), {declared.dtype, declared.shape}), declared);
  TARN_RETURN_IF_ERROR(builder_.status());
  TARN_RETURN_IF_ERROR(OnnxValues::Define(input.name(), value, scope_));
  return value;
}

absl::StatusOr<OnnxValue*> OnnxStandIns::Lookup(absl::string_view name) {
  absl::StatusOr<OnnxValue*> found = values_.Lookup(name, scope_);
  const auto entry = scope_.names.find(name);
  if (found.ok() || entry == scope_.names.end()) return found;
  OnnxValue& value = *entry->second;
  if (value.any() != nullptr) return &value;

  const onnx::SparseTensor* sparse = value.unread_sparse;
  DeclaredTensor declared = OfElementType(
      (sparse != nullptr ? sparse->values() : *value.unread).data_type());
  if (declared.foreign_type.empty() || declared.foreign_type == kUnknownType) {
    return found;
  }
  const auto& dims = sparse != nullptr ? sparse->dims() : value.unread->dims();
  declared.shape = IfLegal(Dims(dims.begin(), dims.end()));
  Var* var = builder_.Apply(StandIn{.outputs = {declared}}, {});
  TARN_RETURN_IF_ERROR(builder_.status());
  var->name = std::string(name);
  value = {.exact = var, .foreign_type = declared.foreign_type};
  return &value;
}

absl::StatusOr<Vars> OnnxStandIns::Operands(const onnx::Node& node) {
  OnnxNames reads;
  AppendReads(node, reads);
  // Every input, and once each what its subgraphs take from this graph.
  OnnxNames names(node.input().begin(), node.input().end());
  absl::flat_hash_set<absl::string_view> seen(names.begin(), names.end());
  for (const absl::string_view name : reads) {
    const bool is_outer =
        scope_.names.contains(name) || scope_.sequences.contains(name);
    if (is_outer && seen.insert(name).second) names.push_back(name);
  }
  Vars operands;
  for (const absl::string_view name : names) {
    if (const auto sequence = scope_.sequences.find(name);
        sequence != scope_.sequences.end()) {
      for (const OnnxValue* part : sequence->second.items) {
        if (part != nullptr) operands.push_back(part->any());
      }
      continue;
    }
    TARN_ASSIGN_OR_RETURN(const OnnxValue* value, Lookup(name));
    if (value != nullptr) operands.push_back(value->any());
  }
  return operands;
}

absl::Status OnnxStandIns::Replace(const onnx::Node& node, std::string reason) {
  replaced_any_ = true;
  builder_.SetOrigin(OriginOf(node));
  TARN_ASSIGN_OR_RETURN(const Vars operands, Operands(node));
  StandIn stand_in = {QualifiedName(node), ShowAttributes(node),
                      std::move(reason)};
  OnnxNames names;
  for (const std::string& name : node.output()) {
    if (name.empty()) continue;
    names.push_back(name);
    DeclaredTensor declared = Declared(name);
    if (!declared.shape) {
      declared = StandardOutput(stand_in.op_type, operands).value_or(declared);
    }
    if (guesses_types_ && declared.foreign_type == kUnknownType) {
      declared = {.dtype = LikelyOutputType(operands)};
      guessed_.insert(name);
    }
    stand_in.outputs.push_back(std::move(declared));
  }
  TARN_ASSIGN_OR_RETURN(const Vars results,
                        builder_.ApplyAll(stand_in, operands));
  for (size_t i = 0; i < names.size(); ++i) {
    TARN_RETURN_IF_ERROR(OnnxValues::Define(
        names[i], AddValue(results[i], stand_in.outputs[i]), scope_));
  }
  return absl::OkStatus();
}

bool OnnxStandIns::InheritGuess(const onnx::Node& node) {
  if (guessed_.empty()) return false;
  OnnxNames reads;
  AppendReads(node, reads);
  const auto is_guessed = [&](absl::string_view name) {
    return !name.empty() && guessed_.contains(name);
  };
  if (std::ranges::none_of(reads, is_guessed)) return false;
  guessed_.insert(node.output().begin(), node.output().end());
  return true;
}

void OnnxStandIns::CompleteShapes(const onnx::Node& node) {
  if (!replaced_any_) return;
  for (const std::string& name : node.output()) {
    const auto entry = scope_.names.find(name);
    if (entry == scope_.names.end() || entry->second == nullptr) continue;
    Var* var = entry->second->any();
    std::optional<Dims> hint = Declared(name).shape;
    if (var == nullptr || var->producer == nullptr || !hint) continue;
    if (const std::optional<Dims>& inferred = var->desc.shape) {
      if (!std::ranges::equal(*inferred, *hint, MayEqual)) continue;
      for (size_t axis = 0; axis < hint->size(); ++axis) {
        if ((*inferred)[axis] != kOpenDim) (*hint)[axis] = (*inferred)[axis];
      }
    }
    if (CheckShape(*hint).ok()) var->desc.shape = std::move(hint);
  }
}

bool OnnxStandIns::HideRankFrom(const onnx::Node& node) const {
  return replaced_any_ &&
         std::ranges::any_of(node.input(), [&](const std::string& name) {
           const auto entry = scope_.names.find(name);
           if (entry == scope_.names.end()) return false;
           const Var* var = entry->second->any();
           return var != nullptr && var->producer != nullptr &&
                  !var->desc.shape;
         });
}

}  // namespace tarn
