#include "engine/io/onnx_importer.h"

#include <google/protobuf/arena.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/onnx_file.h"
#include "engine/io/onnx_order.h"
#include "engine/io/onnx_stand_ins.h"
#include "engine/io/onnx_types.h"
#include "engine/io/onnx_unsupported.h"
#include "engine/io/onnx_values.h"

namespace tarn {
namespace {

// One stale shape makes all that follow it stale.
constexpr int kMaxShapeWarnings = 5;

using Names = std::vector<absl::string_view>;
using Opsets = absl::flat_hash_map<absl::string_view, int64_t>;

absl::string_view DomainOf(const std::string& domain) {
  return domain == "ai.onnx" ? absl::string_view() : domain;
}

Opsets WithImports(
    Opsets opsets,
    const google::protobuf::RepeatedPtrField<onnx::Opset>& imports) {
  for (const onnx::Opset& opset : imports) {
    opsets[DomainOf(opset.domain())] = opset.version();
  }
  return opsets;
}

Names OutputNames(const onnx::Graph& graph) {
  Names names;
  for (const onnx::ValueInfo& output : graph.output()) {
    names.push_back(output.name());
  }
  return names;
}

bool Is(const onnx::Node& node, absl::string_view op_type) {
  return node.op_type() == op_type && DomainOf(node.domain()).empty();
}

const onnx::Graph* FindBranch(const onnx::Node& node, bool taken_if) {
  for (const onnx::Attribute& attribute : node.attribute()) {
    if (attribute.name() == (taken_if ? "then_branch" : "else_branch") &&
        attribute.has_g()) {
      return &attribute.g();
    }
  }
  return nullptr;
}

// What the nodes of the main graph, or of one call, have in common.
struct Frame {
  Opsets opsets;
  OnnxAttributes call_attributes = {};
};

class Importer {
 public:
  Importer(const onnx::Model& model, OnnxTensorReader& tensors,
           absl::Span<const OnnxMapping> mappings,
           const OnnxImportOptions& options)
      : model_(model),
        options_(options),
        limits_(options.limits),
        result_{Graph(limits_)},
        builder_(result_.graph),
        values_(builder_, tensors, mappings) {
    for (const onnx::Function& function : model.functions()) {
      functions_[{DomainOf(function.domain()), function.name(),
                  function.overload()}] = &function;
    }
  }

  absl::StatusOr<ImportedOnnx> Run() && {
    const absl::Span<const std::string> outputs = options_.outputs;
    const Names names = outputs.empty() ? OutputNames(model_.graph())
                                        : Names(outputs.begin(), outputs.end());
    if (names.empty()) return Invalid("the model has no outputs");
    for (const auto& property : model_.metadata_props()) {
      result_.metadata.properties[property.key()] = property.value();
    }
    absl::Status status = ImportMainGraph(names);
    if (status.ok()) return std::move(result_);
    if (options_.lenient) return status;

    // Whatever stopped the import, missing operators are the larger news.
    TARN_RETURN_IF_ERROR(Survey(names).ToStatus());
    return status;
  }

 private:
  absl::Status ImportMainGraph(const Names& outputs) {
    const onnx::Graph& graph = model_.graph();
    // Before IR version 3 there was one opset, and no need to import it.
    const bool implied = model_.ir_version() < 3;
    const Frame frame = {WithImports(implied ? Opsets{{"", 1}} : Opsets{},
                                     model_.opset_import())};
    OnnxScope scope;
    scope.names.reserve(graph.node_size() + graph.initializer_size());
    TARN_RETURN_IF_ERROR(values_.DefineInitializers(graph, scope));
    if (options_.lenient) {
      stand_ins_.emplace(graph, result_.graph, builder_, values_, scope);
    }
    TARN_RETURN_IF_ERROR(ImportInputs(scope));
    TARN_ASSIGN_OR_RETURN(
        const OnnxValueList results,
        stand_ins_ ? ImportLeniently(outputs, frame, scope)
                   : ImportBody(graph.node(), outputs, frame, scope));
    TARN_RETURN_IF_ERROR(ImportOutputs(outputs, results, scope));
    CompareDeclarations(scope);
    // A mapping that fails may leave half of its nodes behind.
    if (stand_ins_) result_.graph.RemoveDeadCode();
    return builder_.status();
  }

  absl::Status ImportInputs(OnnxScope& scope) {
    for (const onnx::ValueInfo& input : model_.graph().input()) {
      const auto known = scope.names.find(input.name());
      const bool is_initializer =
          known != scope.names.end() && known->second->any() == nullptr;
      if (is_initializer) continue;
      if (stand_ins_) {
        TARN_RETURN_IF_ERROR(
            WithContext(ImportAnyInput(input), "input " + Quote(input.name())));
        continue;
      }
      const absl::StatusOr<TensorDesc> desc =
          DeclaredInput(input.type(), builder_);
      if (!desc.ok()) {
        return WithContext(desc.status(), "input " + Quote(input.name()));
      }
      TARN_RETURN_IF_ERROR(builder_.status());
      TARN_RETURN_IF_ERROR(OnnxValues::Define(
          input.name(), values_.Add(builder_.Input(input.name(), *desc)),
          scope));
    }
    return builder_.status();
  }

  absl::Status ImportAnyInput(const onnx::ValueInfo& input) {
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

  // ImportBody for the main graph, with stand-ins. A call or an If is replaced
  // as a whole.
  absl::StatusOr<OnnxValueList> ImportLeniently(const Names& outputs,
                                                const Frame& frame,
                                                OnnxScope& scope) {
    TARN_ASSIGN_OR_RETURN(const auto order,
                          OrderOnnxNodes(model_.graph().node(), outputs));
    const absl::flat_hash_set<absl::string_view> wanted(outputs.begin(),
                                                        outputs.end());
    for (const onnx::Node* node : order) {
      depth_ = 1;
      absl::Status status;
      if (!IsKnown(*node)) {
        status = Unsupported(
            WhyUnsupported(QualifiedName(node->domain(), node->op_type())));
      } else if (Is(*node, "SplitToSequence") &&
                 wanted.contains(node->output(0))) {
        status = Unsupported("a sequence cannot be an output of the model");
      } else {
        status = ImportNode(*node, frame, scope);
      }
      if (status.ok()) {
        stand_ins_->CompleteShapes(*node);
      } else {
        TARN_RETURN_IF_ERROR(
            WithContext(Replace(*node, status), Describe(OriginOf(*node))));
      }
    }
    OnnxValueList results;
    for (const absl::string_view name : outputs) {
      TARN_ASSIGN_OR_RETURN(results.emplace_back(), stand_ins_->Lookup(name));
    }
    return results;
  }

  // Passes `failure` on if it is the file's fault rather than the node's.
  absl::Status Replace(const onnx::Node& node, const absl::Status& failure) {
    const bool by_mapping = std::exchange(mapping_refused_, false);
    const bool lacks_type = absl::IsFailedPrecondition(failure);
    if (!lacks_type && !absl::IsUnimplemented(failure) &&
        !(by_mapping && absl::IsInvalidArgument(failure))) {
      return failure;
    }
    // A builder's first error sticks, so a new one takes its place.
    std::destroy_at(&builder_);
    std::construct_at(&builder_, result_.graph);
    const bool cannot_tell =
        lacks_type || (by_mapping && stand_ins_->HideRankFrom(node));
    return stand_ins_->Replace(
        node, cannot_tell ? "" : std::string(failure.message()));
  }

  absl::Status ImportOutputs(const Names& names, const OnnxValueList& results,
                             const OnnxScope& scope) {
    // Statistics, such as LayerNormalization's, are f32 whatever goes in.
    for (const onnx::ValueInfo& output : model_.graph().output()) {
      const auto entry = scope.names.find(output.name());
      if (entry == scope.names.end()) continue;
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

  void CompareDeclarations(const OnnxScope& scope) {
    const onnx::Graph& graph = model_.graph();
    int64_t stale = 0;
    for (const auto* list : {&graph.output(), &graph.value_info()}) {
      for (const onnx::ValueInfo& declared : *list) {
        const auto entry = scope.names.find(declared.name());
        if (entry == scope.names.end()) continue;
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

  // Imports what `results` need of `nodes`, and gives their values.
  absl::StatusOr<OnnxValueList> ImportBody(const OnnxNodes& nodes,
                                           const Names& results,
                                           const Frame& frame,
                                           OnnxScope& scope) {
    // This also ends a recursive function.
    if (depth_ > limits_.max_call_depth) {
      return PastLimit("max_call_depth",
                       "calls and branches are nested more than ",
                       limits_.max_call_depth, " deep");
    }
    TARN_ASSIGN_OR_RETURN(const auto order, OrderOnnxNodes(nodes, results));
    ++depth_;
    for (const onnx::Node* node : order) {
      const absl::Status status = ImportNode(*node, frame, scope);
      if (!status.ok()) return WithContext(status, Describe(OriginOf(*node)));
    }
    --depth_;
    return LookupAll(results, scope);
  }

  template <class List>
  absl::StatusOr<OnnxValueList> LookupAll(const List& names, OnnxScope& scope) {
    OnnxValueList list;
    list.reserve(names.size());
    for (const absl::string_view name : names) {
      TARN_ASSIGN_OR_RETURN(list.emplace_back(), values_.Lookup(name, scope));
    }
    return list;
  }

  absl::Status ImportNode(const onnx::Node& node, const Frame& frame,
                          OnnxScope& scope) {
    builder_.SetOrigin(OriginOf(node));
    if (Is(node, "SequenceAt")) return ImportSequenceAt(node, scope);
    TARN_ASSIGN_OR_RETURN(const OnnxValueList inputs,
                          LookupAll(node.input(), scope));
    TARN_ASSIGN_OR_RETURN(const OnnxValueList outputs,
                          Apply(node, inputs, frame, scope));
    if (Is(node, "SplitToSequence") && node.output_size() == 1) {
      scope.sequences[node.output(0)] = outputs;
      return absl::OkStatus();
    }
    for (int i = 0; i < node.output_size(); ++i) {
      const std::string& name = node.output(i);
      if (!name.empty() &&
          (i >= std::ssize(outputs) || outputs[i] == nullptr)) {
        return Unsupported("it does not give output ", i, ", ", Quote(name));
      }
    }
    for (int i = 0; i < node.output_size(); ++i) {
      if (node.output(i).empty()) continue;
      TARN_RETURN_IF_ERROR(
          OnnxValues::Define(node.output(i), outputs[i], scope));
    }
    return absl::OkStatus();
  }

  absl::Status ImportSequenceAt(const onnx::Node& node, OnnxScope& scope) {
    if (node.input_size() != 2 || node.output_size() != 1) {
      return Invalid("it needs a sequence, a position and one output");
    }
    const auto sequence = scope.sequences.find(node.input(0));
    if (sequence == scope.sequences.end()) {
      return Unsupported(
          "the sequence must come from a SplitToSequence of the same graph");
    }
    TARN_ASSIGN_OR_RETURN(const OnnxValue* position,
                          values_.Lookup(node.input(1), scope));
    if (position == nullptr || !position->any()->desc.value) {
      return Unsupported("the position must be known on loading");
    }
    TARN_ASSIGN_OR_RETURN(const Dims at, position->any()->desc.value->ToInts());
    const int64_t count = std::ssize(sequence->second);
    if (at.size() != 1 || at[0] < -count || at[0] >= count) {
      return Invalid("a sequence of ", count, " has no position ",
                     ToString(at));
    }
    return OnnxValues::Define(
        node.output(0), sequence->second[at[0] < 0 ? at[0] + count : at[0]],
        scope);
  }

  absl::StatusOr<OnnxValueList> Apply(const onnx::Node& node,
                                      const OnnxValueList& inputs,
                                      const Frame& frame, OnnxScope& scope) {
    if (Is(node, "If")) return ImportIf(node, inputs, frame, scope);
    OnnxAttributes attributes = ResolveAttributes(node, frame.call_attributes);
    if (const onnx::Function* function = FindFunction(node)) {
      return Inline(*function, inputs,
                    {WithImports(frame.opsets, function->opset_import()),
                     std::move(attributes)});
    }
    const OnnxMapping* mapping = FindMapping(node);
    if (mapping == nullptr) return Unsupported("the operator is not supported");
    const auto opset = frame.opsets.find(mapping->domain);
    if (opset == frame.opsets.end()) {
      return Invalid("the model imports no opset for the domain ",
                     Quote(node.domain()), "; is the file cut off?");
    }
    absl::StatusOr<OnnxValueList> outputs = values_.Apply(
        *mapping, node, opset->second, std::move(attributes), inputs);
    // All that can be wrong with a Constant is its data.
    mapping_refused_ = !outputs.ok() && !Is(node, "Constant");
    return outputs;
  }

  absl::StatusOr<OnnxValueList> Inline(const onnx::Function& function,
                                       const OnnxValueList& inputs,
                                       Frame frame) {
    // Functions that call others twice can make a short file stand for any
    // number of nodes. One with long lists counts as many.
    constexpr int64_t kBytesPerNode = 256;
    inlined_nodes_ += std::max<int64_t>(
        function.node_size(),
        static_cast<int64_t>(function.ByteSizeLong()) / kBytesPerNode);
    if (inlined_nodes_ > limits_.max_nodes) {
      return PastLimit("max_nodes", "the functions expand to more than ",
                       limits_.max_nodes, " nodes");
    }
    if (std::ssize(inputs) > function.input_size()) {
      return Invalid("it has ", inputs.size(), " inputs, but takes at most ",
                     function.input_size());
    }
    // The first of a name counts, so the defaults go last.
    for (const onnx::Attribute& fallback : function.attribute_proto()) {
      frame.call_attributes.push_back({fallback.name(), &fallback});
    }
    OnnxScope scope;
    for (int i = 0; i < function.input_size(); ++i) {
      OnnxValue* input = i < std::ssize(inputs) ? inputs[i] : nullptr;
      TARN_RETURN_IF_ERROR(OnnxValues::Define(function.input(i), input, scope));
    }
    const Names results(function.output().begin(), function.output().end());
    return ImportBody(function.node(), results, frame, scope);
  }

  absl::StatusOr<OnnxValueList> ImportIf(const onnx::Node& node,
                                         const OnnxValueList& inputs,
                                         const Frame& frame, OnnxScope& scope) {
    if (inputs.size() != 1 || inputs.front() == nullptr) {
      return Invalid("it needs one input, the condition");
    }
    OnnxValue* condition = inputs.front();
    const TensorDesc& desc = condition->any()->desc;
    if (desc.dtype != DType::kBool ||
        (desc.is_static() && ElementCount(*desc.shape) != 1)) {
      return Invalid("the condition must be one bool, not ", ToString(desc));
    }
    if (desc.value) {
      const bool taken_if = desc.value->DoubleAt(0) != 0;
      decided_.insert(FindBranch(node, taken_if));
      return ImportBranch(node, frame, {{}, &scope, nullptr, taken_if});
    }
    TARN_ASSIGN_OR_RETURN(
        OnnxValueList results,
        ImportBranch(node, frame, {{}, &scope, condition, true}));
    TARN_ASSIGN_OR_RETURN(
        const OnnxValueList others,
        ImportBranch(node, frame, {{}, &scope, condition, false}));
    builder_.SetOrigin(OriginOf(node));
    for (size_t i = 0; i < results.size(); ++i) {
      TARN_ASSIGN_OR_RETURN(results[i],
                            values_.Choose(condition, results[i], others[i]));
    }
    return results;
  }

  absl::StatusOr<OnnxValueList> ImportBranch(const onnx::Node& node,
                                             const Frame& frame,
                                             OnnxScope scope) {
    const onnx::Graph* branch = FindBranch(node, scope.taken_if);
    if (branch == nullptr || branch->output_size() != node.output_size()) {
      return Invalid("it needs two branches with ", node.output_size(),
                     " outputs each");
    }
    // A branch within a function is inlined as often as the function.
    if (depth_ > 1) inlined_nodes_ += branch->node_size();
    TARN_RETURN_IF_ERROR(values_.DefineInitializers(*branch, scope));
    return ImportBody(branch->node(), OutputNames(*branch), frame, scope);
  }

  const onnx::Function* FindFunction(const onnx::Node& node) const {
    if (functions_.empty()) return nullptr;
    const auto entry = functions_.find(
        FunctionKey{DomainOf(node.domain()), node.op_type(), node.overload()});
    return entry == functions_.end() ? nullptr : entry->second;
  }

  const OnnxMapping* FindMapping(const onnx::Node& node) const {
    if (node.domain() == kTarnOnnxDomain) return nullptr;
    return values_.FindMapping(DomainOf(node.domain()), node.op_type());
  }

  bool IsKnown(const onnx::Node& node) const {
    return Is(node, "If") || Is(node, "SequenceAt") ||
           FindFunction(node) != nullptr || FindMapping(node) != nullptr;
  }

  // Counts the needed nodes that have no mapping, with those in subgraphs and,
  // once each, in the functions that are called.
  UnsupportedOperators Survey(const Names& outputs) const {
    UnsupportedOperators unsupported;
    absl::flat_hash_set<const onnx::Function*> surveyed;
    std::vector<std::pair<const OnnxNodes*, Names>> bodies = {
        {&model_.graph().node(), outputs}};
    while (!bodies.empty()) {
      const auto order =
          OrderOnnxNodes(*bodies.back().first, bodies.back().second);
      bodies.pop_back();
      if (!order.ok()) continue;
      for (const onnx::Node* node : *order) {
        for (const onnx::Graph* graph : LiveSubgraphs(*node)) {
          bodies.emplace_back(&graph->node(), OutputNames(*graph));
        }
        if (const onnx::Function* function = FindFunction(*node)) {
          if (!surveyed.insert(function).second) continue;
          bodies.emplace_back(
              &function->node(),
              Names(function->output().begin(), function->output().end()));
        } else if (!IsKnown(*node)) {
          unsupported.Add(DomainOf(node->domain()), node->op_type(),
                          OriginOf(*node).name);
        }
      }
    }
    return unsupported;
  }

  // All of a node's subgraphs, unless the import saw it take one branch.
  std::vector<const onnx::Graph*> LiveSubgraphs(const onnx::Node& node) const {
    std::vector<const onnx::Graph*> all;
    std::vector<const onnx::Graph*> taken;
    for (const onnx::Attribute& attribute : node.attribute()) {
      if (!attribute.has_g()) continue;
      all.push_back(&attribute.g());
      if (decided_.contains(&attribute.g())) taken.push_back(&attribute.g());
    }
    return taken.empty() ? all : taken;
  }

  using FunctionKey =
      std::tuple<absl::string_view, absl::string_view, absl::string_view>;

  const onnx::Model& model_;
  const OnnxImportOptions& options_;
  const Limits& limits_;
  ImportedOnnx result_;
  GraphBuilder builder_;
  OnnxValues values_;
  absl::flat_hash_map<FunctionKey, const onnx::Function*> functions_;
  absl::flat_hash_set<const onnx::Graph*> decided_;
  std::optional<OnnxStandIns> stand_ins_;  // In a lenient import.
  bool mapping_refused_ = false;
  int depth_ = 0;
  int64_t inlined_nodes_ = 0;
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
