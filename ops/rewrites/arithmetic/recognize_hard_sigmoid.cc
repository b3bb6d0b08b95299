// clamp(a * x + b, 0, h) / h is a HardSigmoid. With h = 1 there is no division.

#include <cmath>

#include "ops/rewrites/arithmetic/patterns.h"
#include "ops/rewrites/arithmetic/rewrites.h"

namespace tarn {
namespace {

Vars HardSigmoidOf(const Affine& line, double height, GraphBuilder& builder) {
  const auto alpha = static_cast<float>(line.scale / height);
  const auto beta = static_cast<float>(line.offset / height);
  if (!std::isnormal(alpha) || !std::isfinite(beta)) return {};
  return {
      builder.Apply(Elemwise{Mode::kHardSigmoid, alpha, beta}, {line.base})};
}

Vars RecognizeHardSigmoid(const Node& node, GraphBuilder& builder) {
  if (!GivesF32(node)) return {};
  if (Computes(node, Mode::kClamp)) {
    const Elemwise& clamp = *node.op.As<Elemwise>();
    const Affine line = PeelAffine(node.inputs[0]);
    if (clamp.alpha != 0 || clamp.beta != 1 || line.base == node.inputs[0] ||
        !MayRoundDifferently(node)) {
      return {};
    }
    return HardSigmoidOf(line, 1, builder);
  }
  if (!Computes(node, Mode::kMul)) return {};
  for (int i = 0; i < 2; ++i) {
    const Node* clamped = MadeOnlyForOneBy(node.inputs[i], Mode::kClamp);
    if (clamped == nullptr) continue;
    const Elemwise& clamp = *clamped->op.As<Elemwise>();
    if (clamp.alpha == 0 && clamp.beta > 0 &&
        IsNear(NumberAt(node, 1 - i).value_or(0) * clamp.beta, 1) &&
        MayRoundDifferently(node)) {
      return HardSigmoidOf(PeelAffine(clamped->inputs[0]), clamp.beta, builder);
    }
  }
  return {};
}

}  // namespace

constexpr Rewrite kRecognizeHardSigmoid = {
    "recognize_hard_sigmoid", Stage::kSimplify, RecognizeHardSigmoid};

}  // namespace tarn
