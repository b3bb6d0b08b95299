#include "ops/rewrites/arithmetic/patterns.h"

#include <algorithm>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "ops/elementwise/cast.h"

namespace tarn {
namespace {

// How many nodes a search visits, so that rewriting stays linear.
constexpr size_t kMaxSearch = 12;

// Whether the smallest change to an input can change the result by a whole
// step.
bool HasSteps(const Node& node) {
  if (const auto* cast = node.op.As<Cast>()) return !IsFloat(cast->to);
  const auto* op = node.op.As<Elemwise>();
  if (op == nullptr) return false;
  constexpr Mode kStepped[] = {Mode::kFloor, Mode::kCeil, Mode::kRound,
                               Mode::kSign,  Mode::kMod,  Mode::kFmod};
  return std::count(std::begin(kStepped), std::end(kStepped), op->mode) > 0 ||
         (op->mode >= Mode::kEqual && op->mode <= Mode::kGreaterEqual);
}

// `var` in terms of its producer's other input, if one is a number.
std::optional<Affine> PeelOne(const Var* var) {
  const bool multiplies = MadeOnlyForOneBy(var, Mode::kMul) != nullptr;
  const bool divides = MadeOnlyForOneBy(var, Mode::kDiv) != nullptr;
  if (!multiplies && !divides && !MadeOnlyForOneBy(var, Mode::kAdd)) {
    return std::nullopt;
  }
  for (int i = divides ? 1 : 0; i < 2; ++i) {
    const std::optional<double> number = NumberAt(*var->producer, i);
    if (!number) continue;
    Var* base = var->producer->inputs[1 - i];
    if (divides) return Affine{base, 1 / *number};
    return multiplies ? Affine{base, *number} : Affine{base, 1, *number};
  }
  return std::nullopt;
}

}  // namespace

bool Computes(const Node& node, Mode mode) {
  const auto* op = node.op.As<Elemwise>();
  return op != nullptr && op->Is(mode);
}

const Node* MadeBy(const Var* var, Mode mode) {
  const Node* node = var->producer;
  return node != nullptr && Computes(*node, mode) ? node : nullptr;
}

const Node* MadeOnlyForOneBy(const Var* var, Mode mode) {
  return var->has_one_use() ? MadeBy(var, mode) : nullptr;
}

bool GivesF32(const Node& node) {
  return node.outputs[0]->desc.dtype == DType::kF32;
}

std::array<std::array<Var*, 2>, 2> BothOrders(const Node& node) {
  return {{{node.inputs[0], node.inputs[1]}, {node.inputs[1], node.inputs[0]}}};
}

bool KeepsShape(const Var* x, const Var* other) {
  if (!other->desc.is_static()) return false;
  const Dims& dims = *other->desc.shape;
  if (!x->desc.shape) return dims.empty();
  return dims.size() <= x->desc.shape->size() &&
         std::equal(dims.rbegin(), dims.rend(), x->desc.shape->rbegin(),
                    [](int64_t a, int64_t b) { return a == 1 || a == b; });
}

std::optional<double> NumberAt(const Node& node, int index) {
  const Var* var = node.inputs[index];
  if (!var->is_constant() || var->desc.value->size() != 1 ||
      !KeepsShape(node.inputs[index == 0 ? 1 : 0], var)) {
    return std::nullopt;
  }
  return var->desc.value->DoubleAt(0);
}

bool IsNear(double value, double ideal) {
  return std::abs(value - ideal) <= 1e-6 * std::abs(ideal);
}

bool MayRoundDifferently(const Node& node) {
  const TensorDesc& result = node.outputs[0]->desc;
  if (result.is_static() && result.shape->size() <= 1 &&
      ElementCount(*result.shape) <= kMaxRank) {
    return false;
  }
  absl::InlinedVector<const Node*, kMaxSearch> reached = {&node};
  for (size_t i = 0; i < reached.size(); ++i) {
    if (i > 0 && HasSteps(*reached[i])) return false;
    for (const Use& use : reached[i]->outputs[0]->uses) {
      if (reached.size() == kMaxSearch) break;
      reached.push_back(use.node);
    }
  }
  return true;
}

Affine PeelAffine(Var* var) {
  Affine total{var};
  for (size_t i = 0; i < kMaxSearch; ++i) {
    const std::optional<Affine> step = PeelOne(total.base);
    if (!step) break;
    total = {step->base, total.scale * step->scale,
             total.scale * step->offset + total.offset};
  }
  return total;
}

}  // namespace tarn
