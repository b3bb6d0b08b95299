#include "engine/io/onnx/sequences.h"

#include <algorithm>
#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

class SequenceNode {
 public:
  SequenceNode(const onnx::Node& node, const OnnxAttributes& attributes,
               OnnxValues& values, OnnxScope& scope)
      : node_(node), attributes_(attributes), values_(values), scope_(scope) {}

  absl::Status Construct() {
    TARN_ASSIGN_OR_RETURN(
        const OnnxValueList items,
        values_.LookupAll({node_.input().begin(), node_.input().end()},
                          scope_));
    if (std::ranges::count(items, nullptr) > 0)
      return Invalid("an item is left out");
    return Give(OnnxSequence{items});
  }

  absl::Status Insert() {
    TARN_ASSIGN_OR_RETURN(OnnxSequence sequence, AnySequence());
    TARN_ASSIGN_OR_RETURN(OnnxValue * item, Operand(1));
    if (item == nullptr) return Invalid("the item is left out");
    if (sequence.stack != nullptr || (sequence.continues >= 0 && Has(2)))
      return UnknownLength();
    const int64_t count = std::ssize(sequence.items);
    TARN_ASSIGN_OR_RETURN(const int64_t at,
                          Has(2) ? Position(2, count, count) : count);
    sequence.items.insert(sequence.items.begin() + at, item);
    return Give(std::move(sequence));
  }

  absl::Status Erase() {
    TARN_ASSIGN_OR_RETURN(OnnxSequence sequence, Sequence());
    if (sequence.stack != nullptr) return UnknownLength();
    const int64_t count = std::ssize(sequence.items);
    if (count == 0) return Invalid("the sequence is empty");
    TARN_ASSIGN_OR_RETURN(const int64_t at,
                          Has(1) ? Position(1, count, count - 1) : count - 1);
    sequence.items.erase(sequence.items.begin() + at);
    return Give(std::move(sequence));
  }

  absl::Status At() {
    TARN_ASSIGN_OR_RETURN(const OnnxSequence sequence, Sequence());
    TARN_ASSIGN_OR_RETURN(OnnxValue * position, Operand(1));
    if (position == nullptr) return Invalid("the position is left out");
    if (sequence.stack == nullptr && position->any()->desc.value) {
      const int64_t count = std::ssize(sequence.items);
      TARN_ASSIGN_OR_RETURN(const int64_t at, Position(1, count, count - 1));
      return Give(sequence.items[at]);
    }
    TARN_ASSIGN_OR_RETURN(OnnxValue * stack, Stacked(sequence));
    TARN_ASSIGN_OR_RETURN(position,
                          values_.ApplyImplied("OneElement", {position}));
    return Give(values_.ApplyImplied("Item", {stack, position}));
  }

  absl::Status Length() {
    TARN_ASSIGN_OR_RETURN(const OnnxSequence sequence, Sequence());
    if (sequence.stack == nullptr)
      return Give(values_.AddNumber(std::ssize(sequence.items)));
    TARN_ASSIGN_OR_RETURN(OnnxValue * stack, Stacked(sequence));
    return Give(values_.ApplyImplied("Length", {stack}));
  }

  absl::Status Concat() {
    TARN_ASSIGN_OR_RETURN(const OnnxSequence sequence, Sequence());
    const OnnxValues::IntAttribute axis = {"axis", Int("axis")};
    const bool merges = Int("new_axis") == 0;
    if (sequence.stack == nullptr) {
      return Give(merges
                      ? values_.ApplyImplied("Concat", sequence.items, {axis})
                      : values_.ApplyImplied("Stack", sequence.items, {axis}));
    }
    OnnxValueList parts = sequence.items;
    if (!merges && !parts.empty()) {
      TARN_ASSIGN_OR_RETURN(OnnxValue * first,
                            values_.ApplyImplied("Stack", parts, {axis}));
      parts = {first};
    }
    TARN_ASSIGN_OR_RETURN(
        parts.emplace_back(),
        values_.ApplyImplied("ArrangeStack", {sequence.stack},
                             {axis, {"merges", merges ? 1 : 0}}));
    return Give(values_.ApplyImplied("Concat", parts, {axis}));
  }

 private:
  static absl::Status UnknownLength() {
    return Unsupported("the length of the sequence must be known on loading");
  }

  bool Has(int index) const {
    return index < node_.input_size() && !node_.input(index).empty();
  }

  int64_t Int(absl::string_view name) const {
    const onnx::Attribute* attribute = FindAttribute(attributes_, name);
    return attribute == nullptr ? 0 : attribute->i();
  }

  absl::StatusOr<OnnxValue*> Operand(int index) {
    return Has(index) ? values_.Lookup(node_.input(index), scope_) : nullptr;
  }

  absl::StatusOr<OnnxSequence> AnySequence() {
    if (!Has(0)) return Invalid("the sequence is left out");
    TARN_ASSIGN_OR_RETURN(std::optional<OnnxSequence> sequence,
                          values_.FindSequence(node_.input(0), scope_));
    if (sequence) return *std::move(sequence);
    return Unsupported(Quote(node_.input(0)),
                       " must be a sequence that the model itself makes");
  }

  absl::StatusOr<OnnxSequence> Sequence() {
    TARN_ASSIGN_OR_RETURN(OnnxSequence sequence, AnySequence());
    if (sequence.continues < 0) return sequence;
    return Unsupported("a loop may only append to a sequence that it carries");
  }

  absl::StatusOr<int64_t> Position(int index, int64_t count, int64_t last) {
    TARN_ASSIGN_OR_RETURN(const OnnxValue* position, Operand(index));
    const std::optional<Tensor>& value = position->any()->desc.value;
    if (!value) return Unsupported("the position must be known on loading");
    TARN_ASSIGN_OR_RETURN(const Dims at, value->ToInts());
    if (at.size() != 1 || at[0] < -count || at[0] > last) {
      return Invalid("a sequence of ", count, " has no position ",
                     ToString(at));
    }
    return at[0] < 0 ? at[0] + count : at[0];
  }

  absl::StatusOr<OnnxValue*> Stacked(const OnnxSequence& sequence) {
    if (sequence.items.empty() && sequence.stack != nullptr)
      return sequence.stack;
    TARN_ASSIGN_OR_RETURN(OnnxValue * first,
                          values_.ApplyImplied("Stack", sequence.items));
    if (sequence.stack == nullptr) return first;
    return values_.ApplyImplied("Concat", {first, sequence.stack},
                                {{"axis", 0}});
  }

  absl::Status Give(OnnxSequence sequence) {
    scope_.sequences[node_.output(0)] = std::move(sequence);
    return absl::OkStatus();
  }

  absl::Status Give(const absl::StatusOr<OnnxValue*>& tensor) {
    TARN_RETURN_IF_ERROR(tensor.status());
    return OnnxValues::Define(node_.output(0), *tensor, scope_);
  }

  const onnx::Node& node_;
  const OnnxAttributes& attributes_;
  OnnxValues& values_;
  OnnxScope& scope_;
};

using SequenceMethod = absl::Status (SequenceNode::*)();

SequenceMethod MethodFor(const onnx::Node& node) {
  constexpr std::pair<const char*, SequenceMethod> kMethods[] = {
      {"ConcatFromSequence", &SequenceNode::Concat},
      {"SequenceAt", &SequenceNode::At},
      {"SequenceConstruct", &SequenceNode::Construct},
      {"SequenceEmpty", &SequenceNode::Construct},
      {"SequenceErase", &SequenceNode::Erase},
      {"SequenceInsert", &SequenceNode::Insert},
      {"SequenceLength", &SequenceNode::Length}};
  for (const auto& [op_type, method] : kMethods) {
    if (IsStandard(node, op_type)) return method;
  }
  return nullptr;
}

}  // namespace

bool IsSequenceOperator(const onnx::Node& node) {
  return MethodFor(node) != nullptr;
}

absl::Status ExpandSequenceNode(const onnx::Node& node,
                                const OnnxAttributes& attributes,
                                OnnxValues& values, OnnxScope& scope) {
  if (node.output_size() != 1) return Invalid("it must have one output");
  return (SequenceNode(node, attributes, values, scope).*MethodFor(node))();
}

}  // namespace tarn
