// An Attention's mask gets smaller. One that chooses between 0 and a hiding
// number becomes its condition. The part of it that hides the keys after each
// query, whether computed or constant, becomes the query's position.

#include <cmath>
#include <optional>

#include "ops/attention/attention.h"
#include "ops/elementwise/formula.h"
#include "ops/indexing/range.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshape.h"
#include "ops/movement/reshaped.h"
#include "ops/movement/unsqueeze.h"
#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/attention/rewrites.h"
#include "ops/rewrites/attention/sizes.h"
#include "ops/rewrites/constants.h"

namespace tarn {
namespace {

constexpr int kMaskSearchDepth = 8;

bool IsJust(const Var* var, double number) {
  return IsNumber(var) && var->desc.value->DoubleAt(0) == number;
}

// The numbers whose sum `var` counts up from, in its elements' order.
std::optional<Vars> StartOfCount(Var* var, GraphBuilder& builder,
                                 int depth = kMaskSearchDepth) {
  if (var->desc.dtype != DType::kI64 || depth == 0) return std::nullopt;
  if (var->is_constant()) {
    const Dims numbers = *var->desc.value->ToInts();
    const auto skips = [](int64_t a, int64_t b) {
      return b == INT64_MIN || b - 1 != a;
    };
    if (numbers.empty() ||
        std::ranges::adjacent_find(numbers, skips) != numbers.end())
      return std::nullopt;
    return Vars{builder.Ints({numbers[0]})};
  }
  if (ProducedBy<Unsqueeze>(var) != nullptr ||
      ProducedBy<Reshape>(var) != nullptr)
    return StartOfCount(var->producer->inputs[0], builder, depth - 1);
  if (ProducedBy<Range>(var) != nullptr && IsJust(var->producer->inputs[2], 1))
    return Vars{var->producer->inputs[0]};
  const Node* sum = MadeBy(var, Mode::kAdd);
  if (sum == nullptr) return std::nullopt;
  for (const auto& [count, number] : BothOrders(*sum)) {
    if (!number->desc.is_static() || ElementCount(*number->desc.shape) != 1)
      continue;
    std::optional<Vars> terms = StartOfCount(count, builder, depth - 1);
    if (!terms) continue;
    terms->push_back(number);
    return terms;
  }
  return std::nullopt;
}

// Whether `var` has `size` elements, all along the axis `back` from its end.
bool LiesAlong(const Var* var, int back, int64_t size) {
  if (!var->desc.shape || std::ssize(*var->desc.shape) < back) return false;
  Dims dims = *var->desc.shape;
  const int64_t own = std::exchange(*(dims.end() - back), 1);
  return ElementCount(dims) == 1 && MeantEqual(own, size);
}

// The key at which the first query stands, if `part` shows each query just the
// keys up to its own. Otherwise null.
Var* PositionOfComparison(const Var* part, int64_t queries, int64_t keys,
                          GraphBuilder& builder) {
  const bool is_reversed = MadeBy(part, Mode::kGreaterEqual) != nullptr;
  if (!is_reversed && MadeBy(part, Mode::kLessEqual) == nullptr) return nullptr;
  Var* of_keys = part->producer->inputs[is_reversed ? 1 : 0];
  Var* of_queries = part->producer->inputs[is_reversed ? 0 : 1];
  if (!LiesAlong(of_keys, 1, keys) || !LiesAlong(of_queries, 2, queries))
    return nullptr;
  const std::optional<Vars> first_key = StartOfCount(of_keys, builder);
  const std::optional<Vars> terms = StartOfCount(of_queries, builder);
  const auto is_zero = [](const Var* term) { return IsJust(term, 0); };
  if (!first_key || !terms || !std::ranges::all_of(*first_key, is_zero))
    return nullptr;
  Var* position = builder.Ints({0});
  for (Var* term : *terms) {
    term = Reshaped(builder, term, {1});
    position = is_zero(position) ? term : Formula(builder, position) + term;
  }
  return position;
}

// The same for a constant, of bools or of 0 and one hiding number.
Var* PositionOfTriangle(const Var* part, int64_t queries, int64_t keys,
                        GraphBuilder& builder) {
  if (!part->is_constant() || !IsStatic({queries, keys}) || queries < 2 ||
      keys < 2)
    return nullptr;
  const Tensor& mask = *part->desc.value;
  if (mask.size() != queries * keys || mask.dims().back() != keys ||
      mask.dims()[mask.rank() - 2] != queries) {
    return nullptr;
  }
  const bool is_bool = mask.dtype() == DType::kBool;
  const auto shows = [&](int64_t i) {
    return mask.DoubleAt(i) == (is_bool ? 1 : 0);
  };
  int64_t position = -1;
  while (position + 1 < keys && shows(position + 1)) ++position;
  if (position < 0) return nullptr;
  for (int64_t i = 0; i < mask.size(); ++i) {
    const bool is_seen = i % keys <= position + i / keys;
    if (is_seen ? !shows(i)
                : shows(i) || !(is_bool || HidesKey(mask.DoubleAt(i))))
      return nullptr;
  }
  return builder.Ints({position});
}

// The tensors that must all be true, before any was broadcast.
void ListConditions(Var* mask, Vars& parts, int depth = kMaskSearchDepth) {
  const bool is_bool = mask->desc.dtype == DType::kBool;
  if (depth > 0 && ProducedBy<Expand>(mask) != nullptr) {
    ListConditions(mask->producer->inputs[0], parts, depth - 1);
  } else if (depth > 0 && is_bool && MadeBy(mask, Mode::kAnd) != nullptr) {
    for (Var* part : mask->producer->inputs)
      ListConditions(part, parts, depth / 2);
  } else if (!is_bool || !AllElements(mask, [](double x) { return x != 0; })) {
    parts.push_back(mask);
  }
}

Vars UseCondition(const Node& node, Attention op, const Node& choice,
                  GraphBuilder& builder) {
  const Var* fill = choice.inputs[2];
  if (!IsJust(choice.inputs[1], 0) || !IsNumber(fill) ||
      !HidesKey(fill->desc.value->DoubleAt(0)) ||
      choice.inputs[0]->desc.shape.value_or(Dims()).empty()) {
    return {};
  }
  if (std::isfinite(fill->desc.value->DoubleAt(0))) {
    // Keys that are hidden in another way would not share in the mean.
    if (op.has_position() || op.key_counts || !op.mask_broadcasts) return {};
    op.blind = Attention::Blind::kMean;
  }
  Vars inputs = node.inputs;
  inputs[op.mask_index()] = choice.inputs[0];
  return {builder.Apply(op, inputs)};
}

Vars SimplifyMask(const Node& node, Rewriter& builder) {
  const auto* found = node.op.As<Attention>();
  if (found == nullptr || !found->mask ||
      found->scores != Attention::Scores::kNone)
    return {};
  Attention op = *found;
  Var* mask = node.inputs[op.mask_index()];
  if (!mask->desc.shape || !node.inputs[0]->desc.shape ||
      !node.inputs[1]->desc.shape)
    return {};
  const int64_t queries = (*node.inputs[0]->desc.shape)[2];
  const int64_t keys = (*node.inputs[1]->desc.shape)[2];
  op.mask_broadcasts |= SurelyEqual(mask->desc.shape->back(), keys);
  if (const Node* choice = MadeBy(mask, Mode::kWhere);
      choice != nullptr && GivesF32(*choice))
    return UseCondition(node, op, *choice, builder);
  if (!op.mask_broadcasts || op.has_position() || op.key_counts) return {};

  Vars parts;
  ListConditions(mask, parts);
  Var* position = nullptr;
  Var* rest = nullptr;
  for (Var* part : parts) {
    if (position == nullptr) {
      position = PositionOfComparison(part, queries, keys, builder);
      if (position == nullptr)
        position = PositionOfTriangle(part, queries, keys, builder);
      if (position != nullptr) continue;
    }
    rest =
        rest == nullptr ? part : Formula(builder, rest).With(Mode::kAnd, part);
  }
  if ((position == nullptr && (parts.size() > 1 || rest == mask)) ||
      (rest != nullptr && rest->desc.shape.value_or(Dims()).empty())) {
    return {};
  }
  op.mask = op.mask_broadcasts = rest != nullptr;
  op.causal = position != nullptr;
  Vars inputs(node.inputs.begin(), node.inputs.begin() + op.mask_index());
  if (op.mask) inputs.push_back(rest);
  if (op.causal) inputs.push_back(position);
  return {builder.Apply(op, inputs)};
}

}  // namespace

constexpr Rewrite kSimplifyMask = {"simplify_mask", Stage::kSimplify,
                                   SimplifyMask};

}  // namespace tarn
