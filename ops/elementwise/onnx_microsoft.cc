// ONNX Runtime's GELUs.

#include "ops/composite/onnx_microsoft.h"

#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/formula.h"
#include "ops/elementwise/onnx.h"

namespace tarn {
namespace {

template <Elemwise::Mode kGeluMode>
absl::StatusOr<Vars> ImportBiasedGelu(OnnxNode& node) {
  Formula x(node.builder(), node.input(0));
  if (Var* bias = node.input(1)) x = x + bias;
  return Vars{x.Then(kGeluMode)};
}

// With an alpha of 1, this is how ONNX Runtime writes a SiLU.
absl::StatusOr<Vars> ImportQuickGelu(OnnxNode& node) {
  const Formula x(node.builder(), node.input(0));
  const float alpha = node.Float("alpha", 1.702F);
  if (alpha == 1) return Vars{x.Then(Elemwise::Mode::kSilu)};
  return Vars{x * (x * alpha).Then(Elemwise::Mode::kSigmoid)};
}

constexpr OnnxMapping kMicrosoftElementwiseMappings[] = {
    Microsoft("BiasGelu", 2, 2, ImportBiasedGelu<Elemwise::Mode::kGelu>),
    Microsoft("FastGelu", 1, 2, ImportBiasedGelu<Elemwise::Mode::kGeluTanh>),
    Microsoft("Gelu", 1, 1, ImportBiasedGelu<Elemwise::Mode::kGelu>),
    Microsoft("QuickGelu", 1, 1, ImportQuickGelu),
};

}  // namespace

absl::Span<const OnnxMapping> MicrosoftElementwiseMappings() {
  return kMicrosoftElementwiseMappings;
}

}  // namespace tarn
