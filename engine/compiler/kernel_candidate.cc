#include "engine/compiler/kernel_candidate.h"

namespace tarn {

OperandLayout OperandLayout::Plain(const Operand& operand) {
  return {PlainStrides(operand.dims)};
}

OperandLayout OperandLayout::Rows(const Operand& operand, int axis) {
  if (RowPitch(operand.dims, operand.strides, axis)) {
    return {operand.strides, axis};
  }
  Dims order;
  for (int other = 0; other < operand.rank(); ++other) {
    if (other != axis) order.push_back(other);
  }
  order.push_back(axis);
  return {StridesInOrder(operand.dims, order), axis};
}

}  // namespace tarn
