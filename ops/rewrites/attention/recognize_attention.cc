// softmax(scale * queries * keys^T + masks) * values is an Attention, with or
// without an axis for the heads. The scale may be on either factor or on their
// product, and a mask may be added or filled in.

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

struct SpelledScores {
  const Node* product = nullptr;
  double scale = 1;
  std::vector<const Node*> fills = {};  // Each is a Where.
  Vars addends = {};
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
      scores->addends.push_back(addend);
      return scores;
    }
  }
  if (const Node* choice = MadeBy(var, Mode::kWhere);
      choice != nullptr && masks_left > 0) {
    const int filled = IsFill(choice->inputs[1]) ? 1 : 2;
    if (!IsFill(choice->inputs[filled])) return std::nullopt;
    auto scores = FindScores(choice->inputs[3 - filled], masks_left - 1);
    if (scores) scores->fills.push_back(choice);
    return scores;
  }
  SpelledScores scores;
  var = Unscaled(var, scores.scale);
  const MatMul* op = ProducedBy<MatMul>(var);
  if (op == nullptr || !var->has_one_use() || op->epilogue.residual ||
      op->epilogue.activates())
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
    scores.addends.push_back(inputs[op->epilogue.bias_index()]);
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

// All that is added to the scores, or null.
Var* SumOfMasks(const SpelledScores& scores, GraphBuilder& builder) {
  Vars addends;
  for (const Node* fill : scores.fills) {
    Vars inputs = fill->inputs;
    inputs[IsFill(inputs[1]) ? 2 : 1] = builder.Scalar(DType::kF32, 0);
    addends.push_back(builder.Apply(fill->op, inputs));
  }
  addends.insert(addends.end(), scores.addends.begin(), scores.addends.end());
  Var* sum = nullptr;
  for (Var* addend : addends)
    sum = sum == nullptr ? addend : Formula(builder, sum) + addend;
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
  Var* y = builder.Apply(Attention{.scale = static_cast<float>(scores->scale),
                                   .divides_by_root_depth = false,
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
