#include "tests/plans/expectation.h"

#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "engine/graph/eager.h"
#include "ops/elementwise/elemwise.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using enum Precision;
using Operands = absl::Span<const Expectation>;

constexpr absl::string_view kCopyingOperators[] = {
    "Cast",  "Concat", "Expand",  "Gather", "Pad",       "Reshape",
    "Slice", "Split",  "Squeeze", "Tile",   "Transpose", "Unsqueeze"};

// Up to 128 products of sixteenths up to 16 sum exactly in f32, in any order.
constexpr int64_t kMaxExactDepth = 128;

bool HoldsSixteenths(const Expectation& operand) {
  return std::ranges::all_of(Elements(operand.value), [](double value) {
    return std::abs(value) <= 16 && std::floor(value * 16) == value * 16;
  });
}

bool Any(Operands operands, Precision precision) {
  return std::ranges::count(operands, precision, &Expectation::precision) > 0;
}

// Of a result that is made of the operands' own elements.
Precision Merged(Operands operands, Precision merged = kExact) {
  for (const Expectation& operand : operands) {
    if (operand.precision == kExact) continue;
    if (merged != kExact &&
        (merged == kFusable) != (operand.precision == kFusable)) {
      return kRounded;
    }
    merged = std::max(merged, operand.precision);
  }
  return merged;
}

Precision OfAddition(Operands operands) {
  if (Any(operands, kFusable)) return kRounded;
  if (!Any(operands, kOpenSum)) return Merged(operands);
  const auto sums_exactly = [](const Expectation& operand) {
    return operand.precision == kOpenSum || HoldsSixteenths(operand);
  };
  return std::ranges::all_of(operands, sums_exactly) ? kScalable : kRounded;
}

Precision OfElemwise(const Elemwise& op, Operands operands) {
  using enum Elemwise::Mode;
  const bool absorbs_scale =
      Any(operands, kScalable) || Any(operands, kOpenSum);
  switch (op.mode) {
    case kAbs:
    case kCeil:
    case kFloor:
    case kRound:
    case kSign:
      return kExact;
    case kNeg:
    case kWhere:
      return Merged(operands);
    case kClamp:  // As in a hard sigmoid that is spelled out.
    case kClip:
    case kMax:
    case kMin:
    case kRelu:
      return Merged(operands, kScalable);
    case kAdd:
    case kSub:
      return OfAddition(operands);
    case kMul:
      return absorbs_scale ? kRounded : kFusable;
    case kDiv:
      return absorbs_scale ? kRounded : Merged(operands);
    default:
      return kRounded;
  }
}

Precision OfProduct(Operands operands, int64_t depth) {
  if (depth > kMaxExactDepth ||
      !std::ranges::all_of(operands, HoldsSixteenths)) {
    return kRounded;
  }
  const bool has_bias = operands.size() > 2;
  return has_bias ? kScalable : kOpenSum;
}

Precision PrecisionOf(const Op& op, Operands operands, DType result) {
  if (Any(operands, kRounded)) return kRounded;
  if (!IsFloat(result)) return kExact;
  if (const auto* elemwise = op.As<Elemwise>()) {
    return OfElemwise(*elemwise, operands);
  }
  if (op.name() == "MatMul") {
    return OfProduct(operands, operands[0].value.dims().back());
  }
  if (IsPointwise(op, operands)) {
    return OfProduct(operands, operands[1].value.dims()[1]);
  }
  if (op.name() == "Dequantize") return kFusable;
  return absl::c_linear_search(kCopyingOperators, op.name()) ? Merged(operands)
                                                             : kRounded;
}

}  // namespace

bool IsPointwise(const Op& op, Operands operands) {
  if (op.name() != "Convolution") return false;
  const Tensor& weights = operands[1].value;
  return weights.size() == weights.dims()[0] * weights.dims()[1];
}

std::vector<Expectation> Expect(const Op& op, Operands operands) {
  std::vector<Tensor> values;
  for (const Expectation& operand : operands) values.push_back(operand.value);
  std::vector<Expectation> results;
  for (const Tensor& value : Must(ApplyHook(op, values))) {
    results.push_back({value, PrecisionOf(op, operands, value.dtype())});
  }
  return results;
}

std::vector<Expectation> Expect(const Graph& graph,
                                absl::Span<const Tensor> inputs) {
  std::vector<Expectation> known(graph.var_count());
  for (const Var& var : graph.vars()) {
    if (var.is_constant()) known[var.id] = {*var.desc.value};
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    known[graph.inputs()[i]->id] = {inputs[i]};
  }
  for (const Node& node : graph.nodes()) {
    std::vector<Expectation> operands;
    for (const Var* input : node.inputs) operands.push_back(known[input->id]);
    const std::vector<Expectation> results = Expect(node.op, operands);
    for (size_t i = 0; i < results.size(); ++i) {
      known[node.outputs[i]->id] = results[i];
    }
  }
  std::vector<Expectation> outputs;
  for (const GraphOutput& output : graph.outputs()) {
    outputs.push_back(known[output.var->id]);
  }
  return outputs;
}

}  // namespace tarn::test
