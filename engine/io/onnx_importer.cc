#include "engine/io/onnx_importer.h"

#include <google/protobuf/arena.h>

#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/onnx_expander.h"
#include "engine/io/onnx_file.h"
#include "engine/io/onnx_operators.h"
#include "engine/io/onnx_order.h"
#include "engine/io/onnx_stand_ins.h"
#include "engine/io/onnx_types.h"
#include "engine/io/onnx_unsupported.h"
#include "engine/io/onnx_values.h"

namespace tarn {
namespace {

// One stale shape makes all that follow it stale.
constexpr int kMaxShapeWarnings = 5;

class Importer {
 public:
  Importer(const onnx::Model& model, OnnxTensorReader& tensors,
           absl::Span<const OnnxMapping> mappings,
           const OnnxImportOptions& options)
      : model_(model),
        options_(options),
        operators_(model, mappings),
        result_{Graph(options.limits)},
        builder_(result_.graph),
        values_(builder_, tensors, operators_),
        expander_(operators_, options.limits, builder_, values_),
        frame_(OnnxFrame::OfMainGraph(model)) {}

  absl::StatusOr<ImportedOnnx> Run() && {
    const absl::Span<const std::string> outputs = options_.outputs;
    const OnnxNames names = outputs.empty()
                                ? OutputNames(model_.graph())
                                : OnnxNames(outputs.begin(), outputs.end());
    if (names.empty()) return Invalid("the model has no outputs");
    for (const auto& property : model_.metadata_props()) {
      result_.metadata.properties[property.key()] = property.value();
    }
    absl::Status status = ImportMainGraph(names);
    if (status.ok()) return std::move(result_);
    if (options_.lenient) return status;

    // Whatever stopped the import, missing operators are the larger news.
    TARN_RETURN_IF_ERROR(CheckOperatorsAreKnown(
        model_.graph(), names, operators_, expander_.taken_branches()));
    return status;
  }

 private:
  using Wanted = absl::flat_hash_set<absl::string_view>;

  absl::Status ImportMainGraph(const OnnxNames& outputs) {
    const onnx::Graph& graph = model_.graph();
    scope_.names.reserve(graph.node_size() + graph.initializer_size());
    TARN_RETURN_IF_ERROR(values_.DefineInitializers(graph, scope_));
    if (options_.lenient) {
      stand_ins_.emplace(graph, result_.graph, builder_, values_, scope_);
    }
    TARN_RETURN_IF_ERROR(ImportInputs());
    TARN_RETURN_IF_ERROR(ImportNodes(outputs));
    TARN_RETURN_IF_ERROR(ImportOutputs(outputs));
    CompareDeclarations();
    // A mapping that fails may leave half of its nodes behind.
    if (stand_ins_) result_.graph.RemoveDeadCode();
    return builder_.status();
  }

  absl::Status ImportInputs() {
    for (const onnx::ValueInfo& input : model_.graph().input()) {
      const auto known = scope_.names.find(input.name());
      const bool is_initializer =
          known != scope_.names.end() && known->second->any() == nullptr;
      if (is_initializer) continue;
      const absl::Status status =
          stand_ins_ ? ImportInputLeniently(input) : ImportInput(input);
      if (!status.ok()) {
        return WithContext(status, "input " + Quote(input.name()));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ImportInput(const onnx::ValueInfo& input) {
    TARN_ASSIGN_OR_RETURN(const TensorDesc desc,
                          DeclaredInput(input.type(), builder_));
    Var* var = builder_.Input(input.name(), desc);
    TARN_RETURN_IF_ERROR(builder_.status());
    return OnnxValues::Define(input.name(), values_.Add(var), scope_);
  }

  absl::Status ImportInputLeniently(const onnx::ValueInfo& input) {
    const auto given = options_.input_shapes.find(input.name());
    const bool is_given = given != options_.input_shapes.end();
    TARN_ASSIGN_OR_RETURN(
        const OnnxValue* value,
        stand_ins_->DefineInput(input, is_given ? &given->second : nullptr));
    if (!value->foreign_type.empty()) {
      result_.foreign_inputs[input.name()] = value->foreign_type;
    }
    return absl::OkStatus();
  }

  absl::Status ImportNodes(const OnnxNames& outputs) {
    TARN_ASSIGN_OR_RETURN(const auto order,
                          OrderOnnxNodes(model_.graph().node(), outputs));
    const Wanted wanted(outputs.begin(), outputs.end());
    for (const onnx::Node* node : order) {
      const absl::Status status = stand_ins_
                                      ? ImportLeniently(*node, wanted)
                                      : expander_.Expand(*node, frame_, scope_);
      if (!status.ok()) return WithContext(status, Describe(OriginOf(*node)));
    }
    return absl::OkStatus();
  }

  // A call or an If is replaced as a whole.
  absl::Status ImportLeniently(const onnx::Node& node, const Wanted& outputs) {
    if (!operators_.Knows(node)) {
      return Replace(node, UnsupportedOperator(node), /*by_mapping=*/false);
    }
    if (IsStandard(node, "SplitToSequence") &&
        outputs.contains(node.output(0))) {
      return Replace(node,
                     Unsupported("a sequence cannot be an output of the model"),
                     /*by_mapping=*/false);
    }
    const absl::Status status = expander_.Expand(node, frame_, scope_);
    if (!status.ok()) return Replace(node, status, expander_.mapping_refused());
    stand_ins_->CompleteShapes(node);
    return absl::OkStatus();
  }

  // Passes `failure` on if it is the file's fault rather than the node's.
  absl::Status Replace(const onnx::Node& node, const absl::Status& failure,
                       bool by_mapping) {
    const bool lacks_type = absl::IsFailedPrecondition(failure);
    if (!lacks_type && !absl::IsUnimplemented(failure) &&
        !(by_mapping && absl::IsInvalidArgument(failure))) {
      return failure;
    }
    builder_.ForgetError();
    const bool cannot_tell =
        lacks_type || (by_mapping && stand_ins_->HideRankFrom(node));
    return stand_ins_->Replace(
        node, cannot_tell ? "" : std::string(failure.message()));
  }

  absl::Status ImportOutputs(const OnnxNames& names) {
    OnnxValueList results;
    for (const absl::string_view name : names) {
      TARN_ASSIGN_OR_RETURN(
          results.emplace_back(),
          stand_ins_ ? stand_ins_->Lookup(name) : values_.Lookup(name, scope_));
    }
    // Statistics, such as LayerNormalization's, are f32 whatever goes in.
    for (const onnx::ValueInfo& output : model_.graph().output()) {
      const auto entry = scope_.names.find(output.name());
      if (entry == scope_.names.end()) continue;
      OnnxValue& value = *entry->second;
      if (value.exact == nullptr && value.wide != nullptr &&
          DeclaredDType(output.type()) == DType::kF32) {
        value = {DType::kF32, value.wide};
      }
    }
    absl::flat_hash_set<absl::string_view> given;
    for (size_t i = 0; i < names.size(); ++i) {
      if (results[i] == nullptr) return Invalid("an output has no name");
      if (!given.insert(names[i]).second) continue;
      builder_.SetOrigin({std::string(names[i]), "Cast"});
      TARN_ASSIGN_OR_RETURN(Var * var, values_.Exact(*results[i]));
      builder_.Output(names[i], var);
    }
    return absl::OkStatus();
  }

  void CompareDeclarations() {
    const onnx::Graph& graph = model_.graph();
    int64_t stale = 0;
    for (const auto* list : {&graph.output(), &graph.value_info()}) {
      for (const onnx::ValueInfo& declared : *list) {
        const auto entry = scope_.names.find(declared.name());
        if (entry == scope_.names.end()) continue;
        const OnnxValue& value = *entry->second;
        if (value.any() == nullptr || !value.foreign_type.empty()) continue;
        // Only for people to read: planning infers every shape anew.
        if (Var* var = value.any();
            var->producer != nullptr && var->desc.shape) {
          AdoptDeclaredNames(declared.type(), result_.graph.dim_names(),
                             *var->desc.shape);
        }
        std::optional<std::string> warning = CompareWithDeclared(
            declared, {value.dtype, value.any()->desc.shape});
        if (warning && ++stale <= kMaxShapeWarnings) {
          result_.warnings.push_back(*std::move(warning));
        }
      }
    }
    if (stale > kMaxShapeWarnings) {
      result_.warnings.push_back(absl::StrCat(
          stale - kMaxShapeWarnings, " more declarations are out of date"));
    }
  }

  const onnx::Model& model_;
  const OnnxImportOptions& options_;
  const OnnxOperators operators_;
  ImportedOnnx result_;
  GraphBuilder builder_;
  OnnxValues values_;
  OnnxScope scope_;
  OnnxExpander expander_;
  const OnnxFrame frame_;
  std::optional<OnnxStandIns> stand_ins_;  // In a lenient import.
};

}  // namespace

absl::StatusOr<ImportedOnnx> ImportOnnx(std::shared_ptr<Buffer> file,
                                        absl::Span<const OnnxMapping> mappings,
                                        const OnnxImportOptions& options) {
  google::protobuf::Arena arena;
  auto& model = *google::protobuf::Arena::CreateMessage<onnx::Model>(&arena);
  TARN_RETURN_IF_ERROR(ParseOnnx(*file, model, options.limits));
  OnnxTensorReader tensors(std::move(file), options.folder, options.limits);
  return Importer(model, tensors, mappings, options).Run();
}

}  // namespace tarn
