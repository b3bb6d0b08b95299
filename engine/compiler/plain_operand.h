#ifndef TARN_ENGINE_COMPILER_PLAIN_OPERAND_H_
#define TARN_ENGINE_COMPILER_PLAIN_OPERAND_H_

#include "engine/compiler/bounds.h"
#include "engine/compiler/kernel_candidate.h"
#include "engine/graph/graph.h"

namespace tarn {

// A var as a kernel would see it, were its layout plain.
inline Operand PlainOperand(const Var* var, const Bounds& bounds = {}) {
  const Dims& dims = *bounds.Largest(var).shape;
  return {
      .dtype = var->desc.dtype,
      .dims = dims,
      .strides = PlainStrides(dims),
      .constant = var->is_constant() ? &*var->desc.value : nullptr,
      .open_dims = var->desc.is_static() ? Dims() : bounds.ShapeOf(var).open};
}

}  // namespace tarn

#endif  // TARN_ENGINE_COMPILER_PLAIN_OPERAND_H_
