#ifndef TARN_ENGINE_COMPILER_PLAIN_OPERAND_H_
#define TARN_ENGINE_COMPILER_PLAIN_OPERAND_H_

#include "engine/compiler/kernel_candidate.h"
#include "engine/graph/graph.h"

namespace tarn {

// A var of static shape as a kernel would see it, were its layout plain.
inline Operand PlainOperand(const Var* var) {
  const Dims& dims = *var->desc.shape;
  return {var->desc.dtype, dims, PlainStrides(dims),
          var->is_constant() ? &*var->desc.value : nullptr};
}

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_PLAIN_OPERAND_H_
