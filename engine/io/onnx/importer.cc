#include "engine/io/onnx/importer.h"

#include <google/protobuf/arena.h>

#include <memory>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/graph/obstacles.h"
#include "engine/io/onnx/defaults.h"
#include "engine/io/onnx/expander.h"
#include "engine/io/onnx/external_data.h"
#include "engine/io/onnx/file.h"
#include "engine/io/onnx/operators.h"
#include "engine/io/onnx/order.h"
#include "engine/io/onnx/stand_ins.h"
#include "engine/io/onnx/types.h"
#include "engine/io/onnx/unsupported.h"
#include "engine/io/onnx/values.h"

namespace tarn {
namespace {

// One stale shape makes all that follow it stale.
constexpr int kMaxShapeWarnings = 5;

// From here on, an initializer that is listed as an input is only a default.
constexpr int64_t kFirstIrWithDefaults = 4;

// Makes one pass over a model. Run makes the first, and may start a second: for
// the inputs that have defaults, or to find all obstacles after a failure.
class Importer {
 public:
  Importer(const onnx::Model& model, OnnxTensorReader& tensors,
           absl::Span<const OnnxMapping> mappings,
           const OnnxImportOptions& options)
      : model_(model),
        tensors_(tensors),
        mappings_(mappings),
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
    result_.external_data = ExternalDataPaths(model_, options_.folder);
    OnnxTensorReader unused_tensors = tensors_;  // With its budget whole.
    if (options_.lenient) StartStandIns();
    absl::Status status = ImportMainGraph(names);
    if (!status.ok()) {
      if (options_.lenient) return status;
      return Importer(model_, unused_tensors, mappings_, options_)
          .Explain(status, names, expander_.taken_branches());
    }
    if (options_.lenient) {
      // A mapping that fails may leave half of its nodes behind.
      result_.graph.RemoveDeadCode();
    } else {
      result_.optional_inputs = FindOptionalInputs(names);
    }
    return std::move(result_);
  }

 private:
  using Wanted = absl::flat_hash_set<absl::string_view>;
  using Branches = absl::flat_hash_set<const onnx::Graph*>;

  void StartStandIns() {
    stand_ins_.emplace(model_.graph(), result_.graph, builder_, values_,
                       scope_);
  }

  OptionalInputs FindOptionalInputs(const OnnxNames& outputs) {
    OptionalInputs optional;
    const auto inputs = InputsWithInitializers(model_.graph());
    if (inputs.empty()) return optional;
    std::string reason = absl::StrCat(
        "it has an initializer, which makes it a constant in a file of IR "
        "version ",
        model_.ir_version(), "; from version ", kFirstIrWithDefaults,
        " on, that is only a default");
    if (model_.ir_version() >= kFirstIrWithDefaults) {
      Importer second(model_, tensors_, mappings_, options_);
      second.defaults_.emplace(scope_, second.builder_, second.values_,
                               second.scope_);
      const absl::Status status = second.ImportMainGraph(outputs);
      if (status.ok()) {
        return std::move(*second.defaults_)
            .Finish(std::move(second.result_.graph));
      }
      reason = absl::StrCat("the model loads only with its defaults: ",
                            status.message());
    }
    for (const onnx::ValueInfo* input : inputs) {
      optional.refusals[input->name()] = reason;
    }
    return optional;
  }

  // Goes past what stopped the first pass with `failure`, to see what else is
  // in the way. `taken` are the branches that the first pass chose.
  absl::Status Explain(const absl::Status& failure, const OnnxNames& outputs,
                       const Branches& taken) && {
    StartStandIns();
    stand_ins_->GuessTypes();
    const bool saw_all =
        !absl::IsResourceExhausted(failure) && ImportMainGraph(outputs).ok();
    MissingOperators missing(operators_,
                             saw_all ? expander_.taken_branches() : taken);
    Obstacles obstacles;
    if (saw_all) {
      AddInputObstacles(obstacles);
      AddNodeObstacles(missing, obstacles);
    } else {
      if (!BlamesMissingOperator(failure.message())) {
        obstacles.LeadWith(failure.message());
      }
      const auto order = OrderOnnxNodes(model_.graph().node(), outputs);
      if (!order.ok()) return failure;
      for (const onnx::Node* node : *order) missing.Survey(*node, obstacles);
    }
    if (obstacles.count() == 0) return failure;
    if (missing.found_any()) return Unsupported(obstacles.Message());
    return {failure.code(), obstacles.Message()};
  }

  void AddInputObstacles(Obstacles& obstacles) {
    for (const onnx::ValueInfo& input : model_.graph().input()) {
      if (!result_.foreign_inputs.contains(input.name())) continue;
      obstacles.AddInput(
          input.name(),
          DeclaredInput(input.type(), builder_).status().message());
    }
  }

  void AddNodeObstacles(MissingOperators& missing, Obstacles& obstacles) const {
    for (const Node& node : result_.graph.nodes()) {
      const auto replaced = replaced_.find(&node);
      if (replaced == replaced_.end()) continue;
      const std::string& reason = node.op.As<StandIn>()->reason;
      if (!reason.empty() && !BlamesMissingOperator(reason)) {
        obstacles.AddNode(node.origin, reason);
      }
      missing.Survey(*replaced->second, obstacles);
    }
  }

  absl::Status ImportMainGraph(const OnnxNames& outputs) {
    const onnx::Graph& graph = model_.graph();
    scope_.names.reserve(graph.node_size() + graph.initializer_size());
    TARN_RETURN_IF_ERROR(values_.DefineInitializers(graph, scope_));
    TARN_RETURN_IF_ERROR(ImportInputs());
    if (defaults_) defaults_->DefineInputs(graph);
    TARN_RETURN_IF_ERROR(ImportNodes(outputs));
    TARN_RETURN_IF_ERROR(ImportOutputs(outputs));
    CompareDeclarations();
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
      const absl::Status status =
          stand_ins_ ? ImportLeniently(*node, wanted) : Import(*node);
      if (!status.ok()) return WithContext(status, Describe(OriginOf(*node)));
    }
    return absl::OkStatus();
  }

  absl::Status Import(const onnx::Node& node) {
    absl::Status status = expander_.Expand(node, frame_, scope_);
    if (status.ok() || !defaults_) return status;

    // The first pass knew more values. Try its operands' first, such as an If's
    // condition, and only then those that its subgraphs read.
    const std::string reason =
        absl::StrCat("its value is needed on loading, by ",
                     Describe(OriginOf(node)), ": ", status.message());
    OnnxNames reads;
    AppendReads(node, reads);
    for (const OnnxNames& names :
         {OnnxNames(node.input().begin(), node.input().end()), reads}) {
      builder_.ForgetError();
      if (!defaults_->Pin(names, reason)) continue;
      status = expander_.Expand(node, frame_, scope_);
      if (status.ok()) break;
    }
    return status;
  }

  // A call or an If is replaced as a whole.
  absl::Status ImportLeniently(const onnx::Node& node, const Wanted& outputs) {
    const bool reads_guess = stand_ins_->InheritGuess(node);
    if (!operators_.Knows(node)) {
      return Replace(node, UnsupportedOperator(), /*by_mapping=*/false);
    }
    if ((IsStandard(node, "SplitToSequence") ||
         IsStandard(node, "SequenceConstruct")) &&
        outputs.contains(node.output(0))) {
      return Replace(node,
                     Unsupported("a sequence cannot be an output of the model"),
                     /*by_mapping=*/false);
    }
    absl::Status status = expander_.Expand(node, frame_, scope_);
    if (reads_guess && absl::IsInvalidArgument(status)) {
      status = absl::FailedPreconditionError("the guess may be to blame");
    }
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
    const bool may_need_rank = by_mapping && absl::IsInvalidArgument(failure);
    const bool cannot_tell =
        lacks_type || (may_need_rank && stand_ins_->HideRankFrom(node));
    TARN_RETURN_IF_ERROR(stand_ins_->Replace(
        node, cannot_tell ? "" : std::string(failure.message())));
    replaced_[&result_.graph.nodes().back()] = &node;
    return absl::OkStatus();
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
        // A constant speaks for itself, and some tools declare all as scalars.
        if (value.any()->is_constant() && !value.any()->is_output()) continue;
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
  OnnxTensorReader& tensors_;
  const absl::Span<const OnnxMapping> mappings_;
  const OnnxImportOptions& options_;
  const OnnxOperators operators_;
  ImportedOnnx result_;
  GraphBuilder builder_;
  OnnxValues values_;
  OnnxScope scope_;
  OnnxExpander expander_;
  const OnnxFrame frame_;
  // In a pass that goes past obstacles: the stand-ins, and what each replaced.
  std::optional<OnnxStandIns> stand_ins_;
  absl::flat_hash_map<const Node*, const onnx::Node*> replaced_;
  std::optional<OnnxDefaults> defaults_;  // In the pass for optional inputs.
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
