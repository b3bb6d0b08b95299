#include <optional>
#include <utility>

#include "ops/elementwise/cast.h"
#include "ops/elementwise/elemwise.h"
#include "ops/elementwise/formula.h"
#include "ops/movement/expand.h"
#include "ops/movement/int_list.h"
#include "ops/quantization/quantize.h"
#include "ops/rewrites/quantized/conversions.h"
#include "ops/rewrites/quantized/integer_product.h"
#include "ops/rewrites/quantized/rewrites.h"

namespace tarn {
namespace {

using Result = IntegerEpilogue::Result;

std::optional<IntegerProduct> ProductGiving(Result result, const Var* var) {
  std::optional<IntegerProduct> product = IntegerProduct::Making(var);
  if (product && product->epilogue.result != result) return std::nullopt;
  return product;
}

Vars FuseDequantize(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Dequantize>();
  const auto* cast = node.op.As<Cast>();
  if (op == nullptr && (cast == nullptr || cast->to != DType::kF32)) return {};
  auto product = ProductGiving(Result::kSums, node.inputs[0]);
  if (!product) return {};
  product->epilogue.result = Result::kFloats;
  if (op == nullptr) return {product->Build(builder)};

  Var* zero_point = node.inputs[2];
  const bool is_per_tensor =
      HasOneElement(node.inputs[1]) && HasOneElement(zero_point);
  if (product->bias != nullptr ||
      (!is_per_tensor && (op->block_size != 0 ||
                          FromFront(op->axis, std::ssize(product->shape)) !=
                              product->channel_axis))) {
    return {};
  }
  product->scale = node.inputs[1];
  if (!IsKnownToBeZero(zero_point)) {
    const Formula negated = Formula(builder, Flattened(zero_point, builder))
                                .Then(Elemwise::Mode::kNeg);
    product->bias = builder.Apply(
        Expand{},
        {negated, builder.Ints({product->shape[product->channel_axis]})});
  }
  return {product->Build(builder)};
}

// Takes a step only where the epilogue does it in the written order.
bool TakeFloatStep(IntegerProduct& product, const Elemwise& op, Var* other,
                   GraphBuilder& builder) {
  if (product.epilogue.activates()) return false;
  if (other == nullptr) {
    const std::optional<Activation> activation = ToActivation(op);
    product.epilogue.activation = activation.value_or(Activation{});
    return activation.has_value();
  }
  if (product.residual != nullptr) return false;
  product.epilogue.activation = op.activation;
  const bool suits_channels =
      product.shift == nullptr && product.IsPerChannel(other);
  if (op.mode == Elemwise::Mode::kMul) {
    if (!suits_channels || product.scale != nullptr) return false;
    product.scale = Flattened(other, builder);
    return true;
  }
  if (op.mode != Elemwise::Mode::kAdd) return false;
  if (suits_channels) {
    product.shift = Flattened(other, builder);
    return true;
  }
  product.residual = other;
  return other->desc.shape == product.shape;
}

Vars FuseFloatStep(const Node& node, Rewriter& builder) {
  const auto* op = node.op.As<Elemwise>();
  if (op == nullptr || node.inputs.size() > 2) return {};
  for (size_t side = 0; side < node.inputs.size(); ++side) {
    auto product = ProductGiving(Result::kFloats, node.inputs[side]);
    Var* other = node.inputs.size() == 1 ? nullptr : node.inputs[1 - side];
    if (product && TakeFloatStep(*product, *op, other, builder)) {
      return {product->Build(builder)};
    }
  }
  return {};
}

Vars FuseQuantize(const Node& node, Rewriter& builder) {
  const auto y = Conversion::OfQuantize(node);
  if (!y) return {};
  auto product = ProductGiving(Result::kFloats, y->input());
  if (!product || product->residual != nullptr) return {};
  IntegerEpilogue& epilogue = product->epilogue;
  const auto range = y->RangeAfter(std::exchange(epilogue.activation, {}));
  if (!range) return {};
  epilogue.result = Result::kBytes;
  epilogue.range = *range;
  if (product->scale == nullptr)
    product->scale = builder.Scalar(DType::kF32, 1);
  for (Var** term : {&product->scale, &product->shift}) {
    if (*term != nullptr) *term = Formula(builder, *term) / y->coding.scale;
  }
  return {product->Build(builder)};
}

Vars FuseByteResidual(const Node& node, ByteArithmetic op, Rewriter& builder) {
  if (node.inputs[0]->desc.shape != node.inputs[1]->desc.shape) return {};
  // As for floats, the later product goes first.
  const int later = node.inputs[1]->id > node.inputs[0]->id ? 1 : 0;
  for (const int side : {later, 1 - later}) {
    auto product = ProductGiving(Result::kBytes, node.inputs[side]);
    if (!product || product->residual != nullptr || product->table != nullptr) {
      continue;
    }
    if (side == 1) {
      std::swap(op.a_zero_point, op.b_zero_point);
      std::swap(op.a_factor, op.b_factor);
    }
    product->epilogue.with_residual = op;
    product->residual = node.inputs[1 - side];
    return {product->Build(builder)};
  }
  return {};
}

Vars FuseByteStep(const Node& node, Rewriter& builder) {
  if (const auto* op = node.op.As<ByteArithmetic>()) {
    return FuseByteResidual(node, *op, builder);
  }
  if (node.op.As<Lookup>() == nullptr) return {};
  auto product = ProductGiving(Result::kBytes, node.inputs[0]);
  if (!product) return {};
  Var* table = node.inputs[1];
  product->table = product->table == nullptr
                       ? table
                       : builder.Apply(Lookup{}, {product->table, table});
  return {product->Build(builder)};
}

}  // namespace

constexpr Rewrite kFuseDequantize = {"fuse_dequantize", Stage::kFuse,
                                     FuseDequantize, /*takes_open_sizes=*/true};
constexpr Rewrite kFuseFloatStep = {"fuse_float_step", Stage::kFuse,
                                    FuseFloatStep, /*takes_open_sizes=*/true};
constexpr Rewrite kFuseQuantize = {"fuse_quantize", Stage::kFuse, FuseQuantize,
                                   /*takes_open_sizes=*/true};
constexpr Rewrite kFuseByteStep = {"fuse_byte_step", Stage::kFuse, FuseByteStep,
                                   /*takes_open_sizes=*/true};

}  // namespace tarn
