#include "engine/io/onnx/expander.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/onnx/sequences.h"
#include "engine/io/onnx/unsupported.h"

namespace tarn {
namespace {

using Opsets = decltype(OnnxFrame::opsets);

Opsets WithImports(
    Opsets opsets,
    const google::protobuf::RepeatedPtrField<onnx::Opset>& imports) {
  for (const onnx::Opset& opset : imports) {
    opsets[DomainOf(opset.domain())] = opset.version();
  }
  return opsets;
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

}  // namespace

OnnxFrame OnnxFrame::OfMainGraph(const onnx::Model& model) {
  // Before IR version 3 there was one opset, and no need to import it.
  const bool implied = model.ir_version() < 3;
  return {
      WithImports(implied ? Opsets{{"", 1}} : Opsets{}, model.opset_import())};
}

absl::Status OnnxExpander::Expand(const onnx::Node& node,
                                  const OnnxFrame& frame, OnnxScope& scope) {
  mapping_refused_ = false;
  builder_.SetOrigin(OriginOf(node));
  if (IsSequenceOperator(node)) {
    return ExpandSequenceNode(
        node, ResolveAttributes(node, frame.call_attributes), values_, scope);
  }
  if (IsStandard(node, "SplitToSequence"))
    return ExpandSplit(node, frame, scope);
  if (IsStandard(node, "SequenceMap")) return ExpandMap(node, frame, scope);
  if (IsStandard(node, "Loop")) return ExpandLoop(node, frame, scope);
  if (IsStandard(node, "Identity") && node.input_size() == 1 &&
      node.output_size() == 1) {
    TARN_ASSIGN_OR_RETURN(const auto sequence,
                          values_.FindSequence(node.input(0), scope));
    if (sequence) {
      scope.sequences[node.output(0)] = *sequence;
      return absl::OkStatus();
    }
  }
  TARN_ASSIGN_OR_RETURN(
      const OnnxValueList inputs,
      values_.LookupAll({node.input().begin(), node.input().end()}, scope));
  TARN_ASSIGN_OR_RETURN(const OnnxValueList outputs,
                        Apply(node, inputs, frame, scope));

  for (int i = 0; i < node.output_size(); ++i) {
    const std::string& name = node.output(i);
    if (!name.empty() && (i >= std::ssize(outputs) || outputs[i] == nullptr)) {
      return Unsupported("it does not give output ", i, ", ", Quote(name));
    }
  }
  for (int i = 0; i < node.output_size(); ++i) {
    if (node.output(i).empty()) continue;
    TARN_RETURN_IF_ERROR(OnnxValues::Define(node.output(i), outputs[i], scope));
  }
  return absl::OkStatus();
}

absl::Status OnnxExpander::ExpandSplit(const onnx::Node& node,
                                       const OnnxFrame& frame,
                                       OnnxScope& scope) {
  if (node.output_size() != 1) return Invalid("it must have one output");
  TARN_ASSIGN_OR_RETURN(
      const OnnxValueList inputs,
      values_.LookupAll({node.input().begin(), node.input().end()}, scope));
  absl::StatusOr<OnnxValueList> items = Apply(node, inputs, frame, scope);
  if (items.ok()) {
    scope.sequences[node.output(0)] = {*std::move(items)};
    return absl::OkStatus();
  }
  // The number of parts is open, but single slices all have one shape.
  if (!absl::IsUnimplemented(items.status()) || inputs.size() != 1)
    return items.status();
  const OnnxAttributes stated = ResolveAttributes(node, frame.call_attributes);
  std::vector<OnnxValues::IntAttribute> attributes;
  for (const char* name : {"axis", "keepdims"}) {
    const auto* given = FindAttribute(stated, name);
    if (given != nullptr) attributes.push_back({name, given->i()});
  }
  TARN_ASSIGN_OR_RETURN(OnnxValue * stack,
                        values_.ApplyImplied("Slices", inputs, attributes));
  scope.sequences[node.output(0)] = {.stack = stack};
  return absl::OkStatus();
}

// The body is inlined once for each item.
absl::Status OnnxExpander::ExpandMap(const onnx::Node& node,
                                     const OnnxFrame& frame, OnnxScope& scope) {
  const onnx::Attribute* body =
      FindAttribute(ResolveAttributes(node, frame.call_attributes), "body");
  if (body == nullptr || node.input_size() == 0 ||
      body->g().input_size() != node.input_size() ||
      body->g().output_size() != node.output_size()) {
    return Invalid(
        "it needs a sequence, and a body with as many inputs and outputs as it "
        "has");
  }
  std::vector<std::optional<OnnxSequence>> inputs(node.input_size());
  for (int i = 0; i < node.input_size(); ++i) {
    TARN_ASSIGN_OR_RETURN(inputs[i],
                          values_.FindSequence(node.input(i), scope));
    if (inputs[i] ? inputs[i]->stack != nullptr || inputs[i]->continues >= 0 ||
                        inputs[i]->items.size() != inputs[0]->items.size()
                  : i == 0) {
      return Unsupported(
          "its sequences must have one length, which is known on loading");
    }
  }
  std::vector<OnnxSequence> outputs(node.output_size());
  for (size_t item = 0; item < inputs[0]->items.size(); ++item) {
    OnnxScope inner = {.outer = &scope};
    for (int i = 0; i < node.input_size(); ++i) {
      TARN_ASSIGN_OR_RETURN(OnnxValue * value,
                            inputs[i] ? inputs[i]->items[item]
                                      : values_.Lookup(node.input(i), scope));
      TARN_RETURN_IF_ERROR(
          OnnxValues::Define(body->g().input(i).name(), value, inner));
    }
    inlined_nodes_ += body->g().node_size() + 1;
    TARN_RETURN_IF_ERROR(ExpandGraph(body->g(), frame, inner));
    TARN_ASSIGN_OR_RETURN(const OnnxValueList results,
                          values_.LookupAll(OutputNames(body->g()), inner));
    if (std::ranges::count(results, nullptr) > 0)
      return Invalid("its body leaves out an output");
    for (size_t i = 0; i < results.size(); ++i)
      outputs[i].items.push_back(results[i]);
  }
  for (int i = 0; i < node.output_size(); ++i)
    scope.sequences[node.output(i)] = outputs[i];
  return absl::OkStatus();
}

absl::StatusOr<OnnxValueList> OnnxExpander::Apply(const onnx::Node& node,
                                                  const OnnxValueList& inputs,
                                                  const OnnxFrame& frame,
                                                  OnnxScope& scope) {
  if (IsStandard(node, "If")) return InlineIf(node, inputs, frame, scope);
  if (IsStandard(node, "Scan")) return InlineScan(node, inputs, frame, scope);
  OnnxAttributes attributes = ResolveAttributes(node, frame.call_attributes);
  if (const onnx::Function* function = operators_.FindFunction(node)) {
    return InlineCall(*function, inputs,
                      {WithImports(frame.opsets, function->opset_import()),
                       std::move(attributes)});
  }
  const OnnxMapping* mapping = operators_.FindMapping(node);
  if (mapping == nullptr) return UnsupportedOperator();
  const auto opset = frame.opsets.find(mapping->domain);
  if (opset == frame.opsets.end()) {
    return Invalid("the model imports no opset for the domain ",
                   Quote(node.domain()), "; is the file cut off?");
  }
  absl::StatusOr<OnnxValueList> outputs = values_.Apply(
      *mapping, node, opset->second, std::move(attributes), inputs);
  // All that can be wrong with a Constant is its data.
  mapping_refused_ = !outputs.ok() && !IsStandard(node, "Constant");
  return outputs;
}

absl::StatusOr<OnnxValueList> OnnxExpander::InlineCall(
    const onnx::Function& function, const OnnxValueList& inputs,
    OnnxFrame frame) {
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
  const OnnxNames results = OutputNames(function);
  TARN_RETURN_IF_ERROR(ExpandBody(function.node(), results, frame, scope));
  return values_.LookupAll(results, scope);
}

absl::StatusOr<OnnxValueList> OnnxExpander::InlineIf(
    const onnx::Node& node, const OnnxValueList& inputs, const OnnxFrame& frame,
    OnnxScope& scope) {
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
    taken_branches_.insert(FindBranch(node, taken_if));
    return InlineBranch(node, frame, {{}, &scope, nullptr, taken_if});
  }
  TARN_ASSIGN_OR_RETURN(
      OnnxValueList results,
      InlineBranch(node, frame, {{}, &scope, condition, true}));
  TARN_ASSIGN_OR_RETURN(
      const OnnxValueList others,
      InlineBranch(node, frame, {{}, &scope, condition, false}));
  builder_.SetOrigin(OriginOf(node));
  for (size_t i = 0; i < results.size(); ++i) {
    TARN_ASSIGN_OR_RETURN(results[i],
                          values_.Choose(condition, results[i], others[i]));
  }
  return results;
}

absl::StatusOr<OnnxValueList> OnnxExpander::InlineBranch(const onnx::Node& node,
                                                         const OnnxFrame& frame,
                                                         OnnxScope scope) {
  const onnx::Graph* branch = FindBranch(node, scope.taken_if);
  if (branch == nullptr || branch->output_size() != node.output_size()) {
    return Invalid("it needs two branches with ", node.output_size(),
                   " outputs each");
  }
  TARN_RETURN_IF_ERROR(ExpandGraph(*branch, frame, scope));
  return values_.LookupAll(OutputNames(*branch), scope);
}

absl::Status OnnxExpander::ExpandGraph(const onnx::Graph& graph,
                                       const OnnxFrame& frame,
                                       OnnxScope& scope) {
  // A graph within a function is inlined as often as the function.
  if (depth_ > 0) inlined_nodes_ += graph.node_size();
  if (inlined_nodes_ > limits_.max_nodes) {
    return PastLimit("max_nodes", "the inner graphs expand to more than ",
                     limits_.max_nodes, " nodes");
  }
  TARN_RETURN_IF_ERROR(values_.DefineInitializers(graph, scope));
  return ExpandBody(graph.node(), OutputNames(graph), frame, scope);
}

absl::Status OnnxExpander::ExpandBody(const OnnxNodes& nodes,
                                      const OnnxNames& results,
                                      const OnnxFrame& frame,
                                      OnnxScope& scope) {
  // This also ends a recursive function.
  if (depth_ >= limits_.max_call_depth) {
    return PastLimit("max_call_depth",
                     "calls and branches are nested more than ",
                     limits_.max_call_depth, " deep");
  }
  TARN_ASSIGN_OR_RETURN(const auto order, OrderOnnxNodes(nodes, results));
  ++depth_;
  const absl::Cleanup leave = [this] { --depth_; };
  for (const onnx::Node* node : order) {
    const absl::Status status = Expand(*node, frame, scope);
    if (!status.ok()) return WithContext(status, Describe(OriginOf(*node)));
  }
  return absl::OkStatus();
}

}  // namespace tarn
