#include <optional>

#include "ops/elementwise/elemwise.h"
#include "ops/quantization/byte_functions.h"
#include "ops/rewrites/quantized/conversions.h"
#include "ops/rewrites/quantized/rewrites.h"

namespace tarn {
namespace {

Vars CombineBytes(const Node& node, Rewriter& builder) {
  const auto result = Conversion::OfQuantize(node);
  if (!result) return {};
  const Var* value = result->input();
  const Elemwise* op = ProducedBy<Elemwise>(value);
  if (op == nullptr || !value->has_one_use()) return {};
  // A clamp may stand alone, or have been fused.
  std::optional<Activation> activation = ToActivation(*op);
  if (activation) {
    value = value->producer->inputs[0];
    op = ProducedBy<Elemwise>(value);
    if (op == nullptr || !op->Is(op->mode) || !value->has_one_use()) return {};
  }
  using enum Elemwise::Mode;
  if (op->mode != kAdd && op->mode != kSub && op->mode != kMul) return {};
  const auto range = result->RangeAfter(activation.value_or(op->activation));
  const auto a = Conversion::Dequantizing(value->producer->inputs[0]);
  const auto b = Conversion::Dequantizing(value->producer->inputs[1]);
  if (!range || !a || !b) return {};

  const float step = result->coding.scale;
  const float b_scale = op->mode == kSub ? -b->coding.scale : b->coding.scale;
  builder.SetOrigin(value->producer->origin);
  return {builder.Apply(
      ByteArithmetic{.multiplies = op->mode == kMul,
                     .a_zero_point = a->coding.zero_point,
                     .a_factor = a->coding.scale / step,
                     .b_zero_point = b->coding.zero_point,
                     .b_factor = op->mode == kMul ? b_scale : b_scale / step,
                     .range = *range},
      {a->input(), b->input()})};
}

}  // namespace

constexpr Rewrite kCombineBytes = {"combine_bytes", Stage::kKeepNarrow,
                                   CombineBytes};

}  // namespace tarn
