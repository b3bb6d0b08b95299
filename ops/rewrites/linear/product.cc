#include "ops/rewrites/linear/product.h"

#include "ops/convolution/convolution.h"
#include "ops/elementwise/formula.h"
#include "ops/matmul/matmul.h"
#include "ops/matmul/narrow/block_matmul.h"
#include "ops/movement/expand.h"
#include "ops/movement/reshape.h"
#include "ops/rewrites/constants.h"

namespace tarn {
namespace {

template <class T>
Op WithEpilogue(T op, const Epilogue& epilogue) {
  op.epilogue = epilogue;
  return op;
}

using Mode = Elemwise::Mode;

bool IsAbsentOrConstant(const Var* var) {
  return var == nullptr || var->is_constant();
}

const Dims& ShapeOf(const Product& product) {
  return *product.node->outputs[0]->desc.shape;
}

// A constant that IsPerChannel, as a vector over the channels.
Formula AlongChannels(const Product& product, Var* constant,
                      GraphBuilder& builder) {
  const int64_t channels = ShapeOf(product)[product.channel_axis];
  Var* flat = builder.Apply(Reshape{}, {constant, builder.Ints({-1})});
  if (constant->desc.value->size() == channels) return {builder, flat};
  return {builder, builder.Apply(Expand{}, {flat, builder.Ints({channels})})};
}

bool SuitsChannels(const Product& product, const Var* operand) {
  return IsPerChannel(operand, ShapeOf(product), product.channel_axis);
}

// An infinite factor does not distribute over a sum.
bool CanScale(const Product& product, const Var* factor) {
  return SuitsChannels(product, factor) &&
         (IsNumber(factor) ? IsModestNumber(factor) : IsFiniteConstant(factor));
}

bool CanShift(const Product& product, const Var* addend) {
  return SuitsChannels(product, addend) && !IsNumber(addend);
}

// Either operand may be null. With both, it is one fused multiply-add.
bool MayTake(const Product& product, const Var* factor, const Var* addend) {
  if (factor == nullptr) {
    return addend != nullptr && CanShift(product, addend) &&
           product.bias == nullptr;
  }
  if (!CanScale(product, factor)) return false;
  const bool is_bare = product.scale == nullptr && product.bias == nullptr;
  if (addend == nullptr) return is_bare || IsPowerOfTwo(factor);
  const bool is_batch_norm = !IsNumber(factor);
  return CanShift(product, addend) && (is_bare || is_batch_norm);
}

}  // namespace

std::optional<Product> Product::Of(const Node& node) {
  const TensorDesc& output = node.outputs[0]->desc;
  if (!IsFloat(output.dtype) || !output.shape) return std::nullopt;
  const Epilogue* epilogue = nullptr;
  Product product{&node, 1};
  if (const auto* convolution = node.op.As<Convolution>()) {
    epilogue = &convolution->epilogue;
  } else if (const auto* blocks = node.op.As<BlockMatMul>()) {
    epilogue = &blocks->epilogue;
    product.channel_axis = static_cast<int>(output.shape->size()) - 1;
  } else if (const auto* matmul = node.op.As<MatMul>();
             matmul != nullptr && node.inputs[1]->desc.shape->size() > 1) {
    epilogue = &matmul->epilogue;
    product.channel_axis = static_cast<int>(output.shape->size()) - 1;
  }
  if (epilogue == nullptr || IsOpen((*output.shape)[product.channel_axis])) {
    return std::nullopt;
  }
  product.factors = {node.inputs[0], node.inputs[1]};
  if (epilogue->scale) product.scale = node.inputs[epilogue->scale_index()];
  if (epilogue->bias) product.bias = node.inputs[epilogue->bias_index()];
  if (epilogue->residual) {
    product.residual = node.inputs[epilogue->residual_index()];
  }
  product.activation = epilogue->activation;
  if (epilogue->slopes) product.slopes = node.inputs[epilogue->slopes_index()];
  return product;
}

std::optional<Product> Product::Making(const Var* var) {
  if (var->producer == nullptr || !var->has_one_use()) return std::nullopt;
  return Of(*var->producer);
}

bool Product::TakeChannelAffine(const Elemwise& op, VarsView operands, int side,
                                GraphBuilder& builder) {
  if (side > 1 || residual != nullptr || activates() ||
      !IsAbsentOrConstant(scale) || !IsAbsentOrConstant(bias)) {
    return false;
  }
  Var* factor = nullptr;
  Var* addend = nullptr;
  if (op.Is(Mode::kMul) || op.Is(Mode::kMulAdd)) factor = operands[1 - side];
  if (op.Is(Mode::kAdd)) addend = operands[1 - side];
  if (op.Is(Mode::kMulAdd)) addend = operands[2];
  if (!MayTake(*this, factor, addend)) return false;
  if (factor != nullptr) {
    ScaleWeights(factor, builder);
    if (bias != nullptr) bias = AlongChannels(*this, factor, builder) * bias;
  }
  if (addend != nullptr) {
    const Formula shift = AlongChannels(*this, addend, builder);
    bias = bias == nullptr ? shift : shift + bias;
  }
  return true;
}

bool Product::TakeResidual(const Elemwise& op, Var* addend) {
  if (residual != nullptr || activates()) return false;
  residual = addend;
  activation = op.activation;
  return true;
}

bool Product::TakeActivation(const Elemwise& op) {
  const std::optional<Activation> next = ToActivation(op);
  if (!next || activates()) return false;
  activation = *next;
  return true;
}

bool Product::TakeSlopes(const Elemwise& op, VarsView operands,
                         GraphBuilder& builder) {
  if (!op.Is(Mode::kPRelu) || activates() || !SuitsChannels(*this, operands[1]))
    return false;
  slopes = AlongChannels(*this, operands[1], builder);
  return true;
}

void Product::ScaleWeights(Var* factor, GraphBuilder& builder) {
  const Formula vector = AlongChannels(*this, factor, builder);
  scale = scale == nullptr ? vector : vector * scale;
}

Var* Product::Build(GraphBuilder& builder) const {
  Vars inputs = {factors[0], factors[1]};
  for (Var* operand : {scale, bias, residual, slopes}) {
    if (operand != nullptr) inputs.push_back(operand);
  }
  const Epilogue epilogue{scale != nullptr, bias != nullptr,
                          residual != nullptr, activation, slopes != nullptr};
  const auto* convolution = node->op.As<Convolution>();
  builder.SetOrigin(node->origin);
  if (const auto* blocks = node->op.As<BlockMatMul>()) {
    inputs.insert(inputs.end(),
                  node->inputs.end() - blocks->format.parameter_count(),
                  node->inputs.end());
    return builder.Apply(WithEpilogue(*blocks, epilogue), inputs);
  }
  return builder.Apply(convolution != nullptr
                           ? WithEpilogue(*convolution, epilogue)
                           : WithEpilogue(*node->op.As<MatMul>(), epilogue),
                       inputs);
}

}  // namespace tarn
