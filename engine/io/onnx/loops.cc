// The expander's Loop and Scan.

#include <utility>

#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/graph/loop.h"
#include "engine/io/onnx/expander.h"

namespace tarn {
namespace {

// The last opset in which a Scan has a batch axis.
constexpr int64_t kLastBatchedScan = 8;

bool IsKnownToHold(const Var* condition) {
  const std::optional<Tensor>& value = condition->desc.value;
  return value && value->size() == 1 && value->DoubleAt(0) != 0;
}

absl::StatusOr<const onnx::Graph*> BodyOf(const OnnxAttributes& attributes) {
  const onnx::Attribute* body = FindAttribute(attributes, "body");
  if (body == nullptr || !body->has_g()) return Invalid("it has no body");
  return &body->g();
}

// Entry `index` of a list that is 0 where it says nothing.
int64_t EntryOf(const OnnxAttributes& attributes, absl::string_view name,
                size_t index) {
  const onnx::Attribute* list = FindAttribute(attributes, name);
  return list != nullptr && index < static_cast<size_t>(list->ints_size())
             ? list->ints(static_cast<int>(index))
             : 0;
}

}  // namespace

absl::StatusOr<OnnxValueList> OnnxExpander::Repeat(const Origin& origin,
                                                   Var* most_trips, Var* starts,
                                                   const OnnxValueList& initial,
                                                   LoopBody body) {
  builder_.SetOrigin(origin);
  Vars inputs = {most_trips, starts};
  TARN_RETURN_IF_ERROR(values_.AppendWide(initial, inputs));
  TARN_ASSIGN_OR_RETURN(const Vars begun,
                        builder_.ApplyAll(LoopBegin{}, inputs));
  OnnxValueList carried;
  for (size_t i = 0; i < initial.size(); ++i) {
    carried.push_back(values_.AddAs(initial[i]->dtype, begun[i + 1]));
  }
  TARN_ASSIGN_OR_RETURN(const Trip trip, body(values_.Add(begun[0]), carried));
  if (trip.results.empty()) return OnnxValueList();

  builder_.SetOrigin(origin);
  inputs = {begun[0], most_trips, trip.goes_on};
  inputs.insert(inputs.end(), begun.begin() + 1, begun.end());
  TARN_RETURN_IF_ERROR(values_.AppendWide(trip.results, inputs));
  const LoopEnd end = {
      .carried = std::ssize(initial),
      .may_stop_early = !IsKnownToHold(starts) || !IsKnownToHold(trip.goes_on)};
  TARN_ASSIGN_OR_RETURN(const Vars ended, builder_.ApplyAll(end, inputs));
  OnnxValueList results;
  for (size_t i = 0; i < ended.size(); ++i) {
    results.push_back(values_.AddAs(trip.results[i]->dtype, ended[i]));
  }
  return results;
}

absl::Status OnnxExpander::ExpandLoop(const onnx::Node& node,
                                      const OnnxFrame& frame,
                                      OnnxScope& scope) {
  TARN_ASSIGN_OR_RETURN(const onnx::Graph* body,
                        BodyOf(ResolveAttributes(node, frame.call_attributes)));
  const int count = node.input_size() - 2;
  if (count < 0 || body->input_size() != node.input_size() ||
      body->output_size() <= count ||
      body->output_size() <= node.output_size()) {
    return Invalid("its body, with ", body->input_size(), " inputs and ",
                   body->output_size(), " outputs, does not suit its ",
                   node.input_size(), " and ", node.output_size());
  }
  Vars limits = {builder_.Constant(Tensor::Of<int64_t>({}, {INT64_MAX})),
                 builder_.Scalar(DType::kBool, 1)};
  for (int i = 0; i < 2; ++i) {
    TARN_ASSIGN_OR_RETURN(OnnxValue * given,
                          values_.Lookup(node.input(i), scope));
    if (given == nullptr) continue;
    TARN_ASSIGN_OR_RETURN(given, values_.ApplyImplied("OneElement", {given}));
    limits[i] = given->any();
  }

  // A sequence is not carried: what each trip appends to it is stacked.
  std::vector<std::optional<OnnxSequence>> sequences(count);
  OnnxValueList initial;
  for (int i = 0; i < count; ++i) {
    TARN_ASSIGN_OR_RETURN(sequences[i],
                          values_.FindSequence(node.input(i + 2), scope));
    if (sequences[i]) continue;
    TARN_ASSIGN_OR_RETURN(initial.emplace_back(),
                          values_.Lookup(node.input(i + 2), scope));
  }
  const auto is_sequence = [&](int i) {
    return i < count && sequences[i].has_value();
  };

  const auto inline_body =
      [&](OnnxValue* number,
          const OnnxValueList& carried) -> absl::StatusOr<Trip> {
    OnnxScope inner = {.outer = &scope};
    TARN_RETURN_IF_ERROR(
        OnnxValues::Define(body->input(0).name(), number, inner));
    TARN_RETURN_IF_ERROR(OnnxValues::Define(
        body->input(1).name(), values_.Add(builder_.Scalar(DType::kBool, 1)),
        inner));
    for (int i = 0, next = 0; i < count; ++i) {
      const std::string& name = body->input(i + 2).name();
      if (is_sequence(i)) {
        inner.sequences[name] = {.continues = i};
      } else {
        TARN_RETURN_IF_ERROR(OnnxValues::Define(name, carried[next++], inner));
      }
    }
    TARN_RETURN_IF_ERROR(ExpandGraph(*body, frame, inner));
    Trip trip = {limits[1]};
    TARN_ASSIGN_OR_RETURN(OnnxValue * goes_on,
                          values_.Lookup(body->output(0).name(), inner));
    if (goes_on == nullptr) return Invalid("its body gives no condition");
    trip.goes_on = goes_on->any();
    OnnxValueList items;
    for (int i = 0; i + 1 < body->output_size(); ++i) {
      const std::string& name = body->output(i + 1).name();
      if (!is_sequence(i)) {
        TARN_ASSIGN_OR_RETURN((i < count ? trip.results : items).emplace_back(),
                              values_.Lookup(name, inner));
        continue;
      }
      const auto longer = inner.sequences.find(name);
      if (longer == inner.sequences.end() || longer->second.continues != i ||
          longer->second.items.size() != 1) {
        return Unsupported("a loop must append one item to sequence ",
                           Quote(node.input(i + 2)), " in each trip");
      }
      items.push_back(longer->second.items[0]);
    }
    trip.results.insert(trip.results.end(), items.begin(), items.end());
    return trip;
  };
  TARN_ASSIGN_OR_RETURN(
      const OnnxValueList results,
      Repeat(OriginOf(node), limits[0], limits[1], initial, inline_body));

  size_t next_carried = 0;
  size_t next_stack = initial.size();
  for (int i = 0; i < node.output_size(); ++i) {
    OnnxValue* result =
        results[i < count && !is_sequence(i) ? next_carried++ : next_stack++];
    if (node.output(i).empty()) continue;
    if (!is_sequence(i)) {
      TARN_RETURN_IF_ERROR(OnnxValues::Define(node.output(i), result, scope));
      continue;
    }
    if (sequences[i]->stack != nullptr || sequences[i]->continues >= 0) {
      return Unsupported("two loops cannot append to one sequence");
    }
    scope.sequences[node.output(i)] = {sequences[i]->items, result};
  }
  return absl::OkStatus();
}

absl::StatusOr<OnnxValueList> OnnxExpander::InlineScan(const onnx::Node& node,
                                                       OnnxValueList inputs,
                                                       const OnnxFrame& frame,
                                                       OnnxScope& scope) {
  const auto opset = frame.opsets.find("");
  if (opset == frame.opsets.end() || opset->second > kLastBatchedScan) {
    return InlineOneScan(node, inputs, frame, scope);
  }
  if (inputs.size() < 2 || inputs[0] != nullptr) {
    return Unsupported(
        "before opset 9, it must have inputs and no sequence lengths");
  }
  inputs.erase(inputs.begin());
  TARN_ASSIGN_OR_RETURN(const OnnxValue* batch,
                        values_.ApplyImplied("Length", {inputs[0]}));
  Var* always = builder_.Scalar(DType::kBool, 1);
  return Repeat(
      OriginOf(node), batch->any(), always, {},
      [&](OnnxValue* number, const OnnxValueList&) -> absl::StatusOr<Trip> {
        for (OnnxValue*& input : inputs) {
          TARN_ASSIGN_OR_RETURN(input,
                                values_.ApplyImplied("Item", {input, number}));
        }
        TARN_ASSIGN_OR_RETURN(OnnxValueList results,
                              InlineOneScan(node, inputs, frame, scope));
        return Trip{always, std::move(results)};
      });
}

absl::StatusOr<OnnxValueList> OnnxExpander::InlineOneScan(
    const onnx::Node& node, const OnnxValueList& inputs, const OnnxFrame& frame,
    OnnxScope& scope) {
  const OnnxAttributes attributes =
      ResolveAttributes(node, frame.call_attributes);
  TARN_ASSIGN_OR_RETURN(const onnx::Graph* body, BodyOf(attributes));
  const onnx::Attribute* stated = FindAttribute(attributes, "num_scan_inputs");
  const int64_t scanned = stated == nullptr ? 0 : stated->i();
  if (scanned < 1 || scanned > std::ssize(inputs) ||
      body->input_size() != std::ssize(inputs) ||
      body->output_size() < std::ssize(inputs) - scanned) {
    return Invalid("its body, with ", body->input_size(), " inputs and ",
                   body->output_size(), " outputs, does not suit a scan of ",
                   scanned, " of ", inputs.size(), " inputs");
  }
  const size_t states = inputs.size() - scanned;
  const char* directions = FindAttribute(attributes, "directions") != nullptr
                               ? "directions"
                               : "scan_input_directions";
  TARN_ASSIGN_OR_RETURN(
      const OnnxValue* length,
      values_.ApplyImplied(
          "Length", {inputs[states]},
          {{"axis", EntryOf(attributes, "scan_input_axes", 0)}}));
  Var* always = builder_.Scalar(DType::kBool, 1);
  const auto inline_body =
      [&](OnnxValue* number, OnnxValueList parameters) -> absl::StatusOr<Trip> {
    for (size_t i = 0; states + i < inputs.size(); ++i) {
      TARN_ASSIGN_OR_RETURN(
          parameters.emplace_back(),
          values_.ApplyImplied(
              "Item", {inputs[states + i], number},
              {{"axis", EntryOf(attributes, "scan_input_axes", i)},
               {"reverse", EntryOf(attributes, directions, i)}}));
    }
    OnnxScope inner = {.outer = &scope};
    for (int i = 0; i < body->input_size(); ++i) {
      TARN_RETURN_IF_ERROR(
          OnnxValues::Define(body->input(i).name(), parameters[i], inner));
    }
    TARN_RETURN_IF_ERROR(ExpandGraph(*body, frame, inner));
    TARN_ASSIGN_OR_RETURN(OnnxValueList results,
                          values_.LookupAll(OutputNames(*body), inner));
    return Trip{always, std::move(results)};
  };
  TARN_ASSIGN_OR_RETURN(
      OnnxValueList results,
      Repeat(OriginOf(node), length->any(), always,
             {inputs.begin(), inputs.begin() + states}, inline_body));
  for (size_t i = 0; states + i < results.size(); ++i) {
    TARN_ASSIGN_OR_RETURN(
        results[states + i],
        values_.ApplyImplied(
            "ArrangeStack", {results[states + i]},
            {{"axis", EntryOf(attributes, "scan_output_axes", i)},
             {"reverse", EntryOf(attributes, "scan_output_directions", i)}}));
  }
  return results;
}

}  // namespace tarn
