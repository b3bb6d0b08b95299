// Arithmetic, or a GroupNorm, applies the activation that alone reads it.

#include <optional>

#include "ops/normalization/group_norm.h"
#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/arithmetic/rewrites.h"

namespace tarn {
namespace {

Vars FuseArithmeticActivation(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Elemwise>();
  const std::optional<Activation> activation =
      op != nullptr ? ToActivation(*op) : std::nullopt;
  if (!activation || !GivesF32(node) || !node.inputs[0]->has_one_use()) {
    return {};
  }
  const Var* x = node.inputs[0];
  const auto fused = [&](auto producer) -> Vars {
    if (producer.activation.kind != Activation::Kind::kNone) return {};
    producer.activation = *activation;
    return {builder.Apply(producer, x->producer->inputs)};
  };
  if (const auto* norm = ProducedBy<GroupNorm>(x)) return fused(*norm);
  const auto* arithmetic = ProducedBy<Elemwise>(x);
  if (arithmetic == nullptr || x->producer->inputs.size() < 2) return {};
  return fused(*arithmetic);
}

}  // namespace

constexpr Rewrite kFuseArithmeticActivation = {
    "fuse_arithmetic_activation", Stage::kFuse, FuseArithmeticActivation,
    /*takes_open_sizes=*/true};

}  // namespace tarn
