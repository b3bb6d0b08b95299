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

KernelMatch KernelMatch::AllPlain(const KernelQuery& query) {
  KernelMatch match;
  for (const Operand& input : query.inputs) {
    match.inputs.push_back(OperandLayout::Plain(input));
  }
  for (const Operand& output : query.outputs) {
    match.outputs.push_back(OperandLayout::Plain(output));
  }
  return match;
}

}  // namespace tarn
