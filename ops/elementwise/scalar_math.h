// The definition of each of Elemwise's modes, on widened elements.

#ifndef TARN_OPS_ELEMENTWISE_SCALAR_MATH_H_
#define TARN_OPS_ELEMENTWISE_SCALAR_MATH_H_

#include <cstdint>

#include "ops/elementwise/elemwise.h"

namespace tarn {

// Replaces each of the `count` elements of `x` by the mode's result, a bool as
// 0 or 1. A mode of fewer than three inputs ignores the others.
void Compute(const Elemwise& op, double* x, const double* y, const double* z,
             int64_t count);
void Compute(const Elemwise& op, int64_t* x, const int64_t* y, const int64_t* z,
             int64_t count);
void Compute(const Elemwise& op, uint64_t* x, const uint64_t* y,
             const uint64_t* z, int64_t count);

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_SCALAR_MATH_H_
