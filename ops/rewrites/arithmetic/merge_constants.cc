// Shortens a chain of multiplications and additions by constants:
//
//   (x * a) * c      is  x * (a * c)
//   (x + b) + c      is  x + (b + c)
//   (x * a + b) * c  is  x * (a * c) + b * c
//
// (x + b) * c stays as it is, since x + b may cancel exactly.

#include <cmath>
#include <optional>

#include "ops/elementwise/formula.h"
#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/arithmetic/rewrites.h"
#include "ops/rewrites/constants.h"

namespace tarn {
namespace {

// Constants whose products neither overflow nor vanish, and whose sums do not
// round x on purpose, as adding and subtracting 2^23 does.
bool IsModerate(const Var* var) {
  return AllElements(var, [](double v) {
    return v == 0 || (std::abs(v) >= 0x1p-60 && std::abs(v) <= 0x1p10);
  });
}

struct Step {
  Var* x;
  Var* constant;
};

std::optional<Step> AsStep(const Node* node) {
  if (node == nullptr) return std::nullopt;
  for (const auto& [x, constant] : BothOrders(*node)) {
    if (IsModerate(constant)) return Step{x, constant};
  }
  return std::nullopt;
}

// The step that makes `var`, if its constant and `next` merge into one that is
// no larger than they are.
std::optional<Step> StepBefore(const Var* var, Mode mode, const Var* next) {
  const std::optional<Step> step = AsStep(MadeOnlyForOneBy(var, mode));
  return step && (KeepsShape(step->constant, next) ||
                  KeepsShape(next, step->constant))
             ? step
             : std::nullopt;
}

Vars MergeConstants(const Node& node, GraphBuilder& builder) {
  const Mode mode = Computes(node, Mode::kMul) ? Mode::kMul : Mode::kAdd;
  if (!Computes(node, mode) || !GivesF32(node)) return {};
  const std::optional<Step> last = AsStep(&node);
  if (!last || !MayRoundDifferently(node)) return {};
  const Formula c(builder, last->constant);
  if (const std::optional<Step> same = StepBefore(last->x, mode, c)) {
    return {Formula(builder, same->x).With(mode, c.With(mode, same->constant))};
  }
  const std::optional<Step> sum = StepBefore(last->x, Mode::kAdd, c);
  const std::optional<Step> product =
      sum ? StepBefore(sum->x, Mode::kMul, c) : std::nullopt;
  if (!product) return {};
  return {Formula(builder, product->x) * (c * product->constant) +
          c * sum->constant};
}

}  // namespace

constexpr Rewrite kMergeConstants = {"merge_constants", Stage::kSimplify,
                                     MergeConstants};

}  // namespace tarn
