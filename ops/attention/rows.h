#ifndef TARN_OPS_ATTENTION_ROWS_H_
#define TARN_OPS_ATTENTION_ROWS_H_

#include "engine/compiler/kernel_candidate.h"
#include "engine/tensor/layout.h"

namespace tarn {

// The layout that an input has, if its last axis is contiguous, or else the
// plain one. The kernel must read the strides in each run.
inline OperandLayout WithContiguousRows(const Operand& x) {
  return x.dims.back() <= 1 || x.strides.back() == 1 ? OperandLayout{x.strides}
                                                     : OperandLayout::Plain(x);
}

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_ROWS_H_
