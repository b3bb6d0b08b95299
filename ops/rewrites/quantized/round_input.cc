#include "ops/convolution/geometry.h"
#include "ops/quantization/quantize.h"
#include "ops/rewrites/quantized/rewrites.h"

namespace tarn {
namespace {

// Rounding a vector of floats takes about 20 cycles, and a dot product of bytes
// saves 3/8 of a cycle each time that the vector is used.
constexpr int64_t kFewestUses = 64;
// Shorter sums save less than it takes to turn them into floats.
constexpr int64_t kFewestTerms = 32;

// Without a dot product, integers multiply little faster than floats do.
bool IntegersPay(const ConvolutionGeometry& g, const Target& target) {
  const double uses = static_cast<double>(g.output_pixels()) *
                      static_cast<double>(g.taps() * g.group_outputs);
  return target.dot != DotProduct::kNone &&
         g.taps() * g.group_inputs >= kFewestTerms &&
         uses >= kFewestUses * static_cast<double>(g.input_pixels());
}

Vars RoundInput(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Convolution>();
  if (op == nullptr || !op->may_round_input || op->epilogue.slopes ||
      node.inputs[1]->desc.dtype != DType::kI8) {
    return {};
  }
  const ConvolutionGeometry g(*op, *node.inputs[0]->desc.shape,
                              *node.inputs[1]->desc.shape);
  // The integer kernels take one scale, and an image must not sway the others.
  if (g.batch != 1 || !IntegersPay(g, builder.target())) return {};
  const absl::StatusOr<Vars> rounded =
      builder.ApplyAll(DynamicQuantize{}, {node.inputs[0]});
  if (!rounded.ok()) return {};

  Convolution exact = *op;
  exact.may_round_input = false;
  Vars inputs = node.inputs;
  inputs[0] = builder.Apply(Dequantize{}, *rounded);
  return {builder.Apply(exact, inputs)};
}

}  // namespace

constexpr Rewrite kRoundInput = {"round_input", Stage::kFuse, RoundInput};

}  // namespace tarn
