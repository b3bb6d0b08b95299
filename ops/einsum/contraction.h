// An Einsum as views, sums and matrix products.
//
// Each operand first loses its axes of size 1, its diagonals, and the labels
// that it alone has. Then the pair that is cheapest to multiply is replaced by
// its product, until one tensor is left.

#ifndef TARN_OPS_EINSUM_CONTRACTION_H_
#define TARN_OPS_EINSUM_CONTRACTION_H_

#include "engine/graph/builder.h"
#include "ops/einsum/equation.h"

namespace tarn {

// The inputs' shapes are static, and `equation` was resolved against them.
Var* Contract(const Equation& equation, GraphBuilder& builder, VarsView inputs);

}  // namespace tarn

#endif  // TARN_OPS_EINSUM_CONTRACTION_H_
