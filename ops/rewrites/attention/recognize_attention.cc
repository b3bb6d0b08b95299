// softmax(scale * queries * keys^T + masks) * values is an Attention, with or
// without an axis for the heads. The scale may be on either factor or on their
// product, which a tanh may cap, and a mask may be added or filled in.

#include <optional>
#include <utility>

#include "ops/attention/attention.h"
#include "ops/elementwise/formula.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/squeeze.h"
#include "ops/movement/transpose.h"
#include "ops/movement/unsqueeze.h"
#include "ops/normalization/softmax.h"
#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/attention/rewrites.h"
#include "ops/rewrites/attention/sizes.h"
#include "ops/rewrites/constants.h"

namespace tarn {
namespace {

constexpr int kMostMasks = 2;

// One of these is added to the scores, or put in their place.
struct Masking {
  Var* addend = nullptr;
  const Node* fill = nullptr;  // A Where.
};

struct SpelledScores {
  const Node* product = nullptr;
  double scale = 1;
  double softcap = 0;
  std::vector<Masking> masks = {};  // In the model's order.
};

// The x of Where(IsNan(x), 0, x), if nothing else reads it, or null.
Var* UnderNanGuard(const Var* var) {
  const Node* choice = MadeOnlyForOneBy(var, Mode::kWhere);
  if (choice == nullptr) return nullptr;
  const Node* test = MadeOnlyForOneBy(choice->inputs[0], Mode::kIsNan);
  Var* x = choice->inputs[2];
  const bool guards = test != nullptr && test->inputs[0] == x &&
                      IsNumber(choice->inputs[1]) &&
                      choice->inputs[1]->desc.value->DoubleAt(0) == 0 &&
                      KeepsShape(x, choice->inputs[1]);
  return guards && x->uses.size() == 2 && !x->is_output() ? x : nullptr;
}

// Takes the factors and divisors off `var`, and into `scale`.
Var* Unscaled(Var* var, double& scale) {
  for (int steps = 0;
       steps < 2 && var->has_one_use() && var->producer != nullptr; ++steps) {
    const std::optional<Affine> step = AsAffine(*var->producer);
    if (!step || step->offset != 0) break;
    scale *= step->scale;
    var = step->base;
  }
  return var;
}

bool IsFill(const Var* var) {
  return IsNumber(var) && HidesKey(var->desc.value->DoubleAt(0));
}

std::optional<SpelledScores> FindScores(Var* var, int masks_left) {
  if (!var->has_one_use()) return std::nullopt;
  if (const Node* sum = MadeBy(var, Mode::kAdd);
      sum != nullptr && masks_left > 0) {
    for (const auto& [inner, addend] : BothOrders(*sum)) {
      std::optional<SpelledScores> scores = FindScores(inner, masks_left - 1);
      if (!scores) continue;
      scores->masks.push_back({.addend = addend});
      return scores;
    }
  }
  if (const Node* choice = MadeBy(var, Mode::kWhere);
      choice != nullptr && masks_left > 0) {
    const int filled = IsFill(choice->inputs[1]) ? 1 : 2;
    if (!IsFill(choice->inputs[filled])) return std::nullopt;
    auto scores = FindScores(choice->inputs[3 - filled], masks_left - 1);
    if (scores) scores->masks.push_back({.fill = choice});
    return scores;
  }
  SpelledScores scores;
  var = Unscaled(var, scores.scale);
  if (const Node* cap = MadeOnlyForOneBy(var, Mode::kTanh);
      cap != nullptr && scores.scale > 0) {
    scores.softcap = scores.scale;
    var = Unscaled(cap->inputs[0], scores.scale);
  }
  const MatMul* op = ProducedBy<MatMul>(var);
  if (op == nullptr || !var->has_one_use() || op->epilogue.residual ||
      op->epilogue.activates() || (op->epilogue.bias && scores.softcap > 0))
    return std::nullopt;
  scores.product = var->producer;
  const Vars& inputs = scores.product->inputs;
  if (op->epilogue.scale) {
    const Var* factors = inputs[op->epilogue.scale_index()];
    if (!factors->is_constant() || factors->desc.value->size() == 0)
      return std::nullopt;
    const double first = factors->desc.value->DoubleAt(0);
    if (!AllElements(factors, [first](double x) { return x == first; }))
      return std::nullopt;
    scores.scale *= first;
  }
  if (op->epilogue.bias)
    scores.masks.push_back({.addend = inputs[op->epilogue.bias_index()]});
  return scores;
}

// Whether the three factors are stacks of matrices that need no broadcasting,
// but for a single head of keys and values.
bool AreHeads(const Var* queries, const Var* keys, const Var* values) {
  for (const Var* x : {queries, keys, values}) {
    if (x->desc.dtype != DType::kF32 || !x->desc.shape ||
        x->desc.shape->size() != queries->desc.shape->size()) {
      return false;
    }
  }
  const Dims& q = *queries->desc.shape;
  const Dims& k = *keys->desc.shape;
  const Dims& v = *values->desc.shape;
  if (q.size() != 3 && q.size() != 4) return false;
  return SurelyEqual(q[0], k[0]) && SurelyEqual(k[0], v[0]) &&
         (q.size() == 3 || (SurelyEqual(k[1], v[1]) && k[1] != 0 &&
                            (k[1] == 1 || k[1] == q[1])));
}

// What the masks make of scores that are zero, or null if there are none. A
// fill replaces the masks before it: two of the lowest float would overflow.
Var* SumOfMasks(const SpelledScores& scores, GraphBuilder& builder) {
  Var* sum = nullptr;
  // While `sum` is Where(shown, 0, hidden).
  Var* shown = nullptr;
  double hidden = 0;
  for (const auto& [addend, fill] : scores.masks) {
    if (addend != nullptr) {
      sum = sum == nullptr ? addend : Formula(builder, sum) + addend;
      shown = nullptr;
      continue;
    }
    const bool is_reversed = IsFill(fill->inputs[1]);
    Var* number = fill->inputs[is_reversed ? 1 : 2];
    Var* condition = fill->inputs[0];
    if (is_reversed)
      condition = builder.Apply(Elemwise{Mode::kNot}, {condition});
    if (shown != nullptr && number->desc.value->DoubleAt(0) == hidden) {
      condition = Formula(builder, shown).With(Mode::kAnd, condition);
      sum = nullptr;
    }
    shown = sum == nullptr ? condition : nullptr;
    hidden = number->desc.value->DoubleAt(0);
    if (sum == nullptr) sum = builder.Scalar(DType::kF32, 0);
    sum = builder.Apply(fill->op, {condition, sum, number});
  }
  return sum;
}

Vars RecognizeAttention(const Node& node, Rewriter& builder) {
  const auto* mix = node.op.As<MatMul>();
  if (mix == nullptr || *mix != MatMul{}) return {};
  Var* guarded = UnderNanGuard(node.inputs[0]);
  Var* weights = guarded == nullptr ? node.inputs[0] : guarded;
  const auto* softmax = ProducedBy<Softmax>(weights);
  if (softmax == nullptr || softmax->logarithm || !weights->desc.shape ||
      (softmax->axis != -1 &&
       softmax->axis != std::ssize(*weights->desc.shape) - 1) ||
      (guarded == nullptr && !weights->has_one_use())) {
    return {};
  }
  std::optional<SpelledScores> scores =
      FindScores(weights->producer->inputs[0], kMostMasks);
  if (!scores) return {};
  const Node& product = *scores->product;
  Vars inputs = {Unscaled(product.inputs[0], scores->scale),
                 Unscaled(product.inputs[1], scores->scale), node.inputs[1]};
  if (!AreHeads(inputs[0], inputs[1], inputs[2])) return {};
  const Dims& dims = *product.outputs[0]->desc.shape;
  Var* mask = SumOfMasks(*scores, builder);
  if (mask != nullptr &&
      (!BroadcastsTo(mask, dims) || mask->desc.shape->empty()))
    return {};

  if (mask != nullptr) inputs.push_back(mask);
  const bool lacks_heads = dims.size() == 3;
  for (Var*& x : inputs) {
    if (lacks_heads && x->desc.shape->size() == 3)
      x = builder.Apply(Unsqueeze{}, {x, builder.Ints({1})});
  }
  if (!product.op.As<MatMul>()->transpose_b)
    inputs[1] = builder.Apply(Transpose{{0, 1, 3, 2}}, {inputs[1]});
  Var* y =
      builder.Apply(Attention{.scale = static_cast<float>(scores->scale),
                              .divides_by_root_depth = false,
                              .softcap = static_cast<float>(scores->softcap),
                              .mask = mask != nullptr,
                              .mask_broadcasts = mask != nullptr,
                              .blind = Attention::Blind::kNan,
                              .zeroes_nan = guarded != nullptr},
                    inputs);
  return {lacks_heads ? builder.Apply(Squeeze{}, {y, builder.Ints({1})}) : y};
}

}  // namespace

constexpr Rewrite kRecognizeAttention = {"recognize_attention",
                                         Stage::kSimplify, RecognizeAttention};

}  // namespace tarn
