#include "ops/rewrites/quantized/integer_product.h"

#include <algorithm>

#include "ops/quantization/integer_convolution.h"
#include "ops/quantization/integer_matmul.h"

namespace tarn {

std::optional<IntegerProduct> IntegerProduct::Making(const Var* var) {
  const auto* convolution = ProducedBy<IntegerConvolution>(var);
  const auto* matmul = ProducedBy<IntegerMatMul>(var);
  if ((convolution == nullptr && matmul == nullptr) || !var->has_one_use()) {
    return std::nullopt;
  }
  const Node& node = *var->producer;
  const TensorDesc& right = node.inputs[kRight]->desc;
  if (!var->desc.shape || !right.is_static() || right.shape->size() == 1)
    return std::nullopt;
  IntegerProduct product{node.op, node.origin};
  std::copy_n(node.inputs.begin(), product.operands.size(),
              product.operands.begin());
  const IntegerEpilogue& e =
      matmul != nullptr ? matmul->epilogue : convolution->epilogue;
  product.epilogue = e;
  if (e.bias) product.bias = node.inputs[IntegerEpilogue::kBiasIndex];
  if (e.scale) product.scale = node.inputs[e.scale_index()];
  if (e.shift) product.shift = node.inputs[e.shift_index()];
  if (e.residual) product.residual = node.inputs[e.residual_index()];
  if (e.table) product.table = node.inputs[e.table_index()];
  product.shape = *var->desc.shape;
  if (matmul != nullptr) {
    product.channel_axis = static_cast<int>(product.shape.size()) - 1;
  }
  return product;
}

bool IntegerProduct::IsPerChannel(const Var* operand) const {
  if (!operand->desc.is_static()) return false;
  const Dims& dims = *operand->desc.shape;
  const int64_t missing = std::ssize(shape) - std::ssize(dims);
  for (int64_t i = 0; i < std::ssize(dims); ++i) {
    if (dims[i] != 1 &&
        (missing + i != channel_axis || dims[i] != shape[channel_axis])) {
      return false;
    }
  }
  return missing >= 0;
}

Var* IntegerProduct::Build(GraphBuilder& builder) const {
  IntegerEpilogue flagged = epilogue;
  Vars inputs(operands.begin(), operands.end());
  const auto add = [&](Var* operand, bool& flag) {
    flag = operand != nullptr;
    if (flag) inputs.push_back(operand);
  };
  add(bias, flagged.bias);
  add(scale, flagged.scale);
  add(shift, flagged.shift);
  add(residual, flagged.residual);
  add(table, flagged.table);
  builder.SetOrigin(origin);
  if (const auto* matmul = op.As<IntegerMatMul>()) {
    return builder.Apply(IntegerMatMul{matmul->transpose_b, flagged}, inputs);
  }
  return builder.Apply(
      IntegerConvolution{op.As<IntegerConvolution>()->window, flagged}, inputs);
}

}  // namespace tarn
