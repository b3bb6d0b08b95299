#include "ops/convolution/geometry.h"
#include "ops/matmul/matmul.h"
#include "ops/movement/expand.h"
#include "ops/rewrites/quantized/conversions.h"
#include "ops/rewrites/quantized/dequantized_factor.h"
#include "ops/rewrites/quantized/rewrites.h"

namespace tarn {
namespace {

// Narrower layers have few weights, and f32 kernels of their own.
constexpr int64_t kFewestChannels = 16;

template <class Product>
Vars WithNarrowWeights(const Node& node, Product op, DimsView shape,
                       int channel_axis, GraphBuilder& builder) {
  if (op.epilogue.scale || shape[0] < kFewestChannels ||
      shape[1] < kFewestChannels) {
    return {};
  }
  const auto w =
      DequantizedFactor::OfWeights(node.inputs[1], channel_axis, builder);
  if (!w || w->bytes->desc.dtype != DType::kI8 || !w->bytes->is_constant() ||
      !w->scale->desc.value || !IsKnownToBeZero(w->zero_point)) {
    return {};
  }
  op.epilogue.scale = true;
  Vars inputs = node.inputs;
  inputs[1] = w->bytes;
  inputs.insert(
      inputs.begin() + op.epilogue.scale_index(),
      builder.Apply(Expand{}, {w->scale, builder.Ints({shape[channel_axis]})}));
  return {builder.Apply(op, inputs)};
}

Vars KeepWeightsNarrow(const Node& node, Rewriter& builder) {
  if (const auto* op = node.op.As<Convolution>()) {
    if (op->groups != 1 || !node.inputs[1]->desc.is_static()) return {};
    return WithNarrowWeights(
        node, *op, FilterShape(*op, *node.inputs[1]->desc.shape), 0, builder);
  }
  const auto* op = node.op.As<MatMul>();
  if (op == nullptr || !node.inputs[1]->desc.is_static() ||
      node.inputs[1]->desc.shape->size() != 2) {
    return {};
  }
  return WithNarrowWeights(node, *op, *node.inputs[1]->desc.shape,
                           op->transpose_b ? 0 : 1, builder);
}

}  // namespace

constexpr Rewrite kKeepWeightsNarrow = {"keep_weights_narrow",
                                        Stage::kKeepNarrow, KeepWeightsNarrow};

}  // namespace tarn
