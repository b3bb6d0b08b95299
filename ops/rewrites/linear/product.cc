#include "ops/rewrites/linear/product.h"

#include "ops/convolution/convolution.h"
#include "ops/matmul/matmul.h"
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

}  // namespace

std::optional<Product> Product::Of(const Node& node) {
  const TensorDesc& output = node.outputs[0]->desc;
  if (!IsFloat(output.dtype) || !output.shape) return std::nullopt;
  const Epilogue* epilogue = nullptr;
  Product product{&node, 1};
  if (const auto* convolution = node.op.As<Convolution>()) {
    epilogue = &convolution->epilogue;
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
  return product;
}

std::optional<Product> Product::Making(const Var* var) {
  if (var->producer == nullptr || !var->has_one_use()) return std::nullopt;
  return Of(*var->producer);
}

Var* Product::PerChannel(Var* operand, GraphBuilder& builder) const {
  const Dims& shape = *node->outputs[0]->desc.shape;
  if (!IsPerChannel(operand, shape, channel_axis)) return nullptr;
  const int64_t channels = shape[channel_axis];
  Var* flat = builder.Apply(Reshape{}, {operand, builder.Ints({-1})});
  if (operand->desc.value->size() == channels) return flat;
  return builder.Apply(Expand{}, {flat, builder.Ints({channels})});
}

Var* Product::Build(GraphBuilder& builder) const {
  Vars inputs = {factors[0], factors[1]};
  for (Var* operand : {scale, bias, residual}) {
    if (operand != nullptr) inputs.push_back(operand);
  }
  const Epilogue epilogue{scale != nullptr, bias != nullptr,
                          residual != nullptr, activation};
  const auto* convolution = node->op.As<Convolution>();
  builder.SetOrigin(node->origin);
  return builder.Apply(convolution != nullptr
                           ? WithEpilogue(*convolution, epilogue)
                           : WithEpilogue(*node->op.As<MatMul>(), epilogue),
                       inputs);
}

}  // namespace tarn
