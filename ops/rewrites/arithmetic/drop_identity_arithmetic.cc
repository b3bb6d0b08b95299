// x + 0, x - 0, x * 1, x / 1 and x^1 are x, unless the constant broadcasts it.

#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/arithmetic/rewrites.h"
#include "ops/rewrites/constants.h"

namespace tarn {
namespace {

Vars DropIdentityArithmetic(const Node& node, GraphBuilder& /*builder*/) {
  const bool adds = Computes(node, Mode::kAdd);
  const bool commutes = adds || Computes(node, Mode::kMul);
  const bool subtracts = Computes(node, Mode::kSub);
  if (!commutes && !subtracts && !Computes(node, Mode::kDiv) &&
      !Computes(node, Mode::kPow)) {
    return {};
  }
  const double neutral = adds || subtracts ? 0 : 1;
  for (const auto& [x, constant] : BothOrders(node)) {
    if (KeepsShape(x, constant) &&
        AllElements(constant, [&](double v) { return v == neutral; })) {
      return {x};
    }
    if (!commutes) break;
  }
  return {};
}

}  // namespace

constexpr Rewrite kDropIdentityArithmetic = {
    "drop_identity_arithmetic", Stage::kSimplify, DropIdentityArithmetic};

}  // namespace tarn
