// Networks are often trained or published in 16 bits, and exported in f32. Such
// weights lose nothing by being packed as halves, and come from memory twice as
// fast.

#ifndef TARN_OPS_MATMUL_NARROW_EXACT_HALVES_H_
#define TARN_OPS_MATMUL_NARROW_EXACT_HALVES_H_

#include <optional>

#include "engine/compiler/kernel_candidate.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// bf16 or f16, if it holds every element of an f32 tensor exactly. A tensor
// that has all of f32's bits is seen to do so from its first elements.
std::optional<DType> ExactHalfType(const Tensor& floats);

// Whether f32 `weights` are better packed as halves, for a step whose result is
// `y`. With many rows, widening them would cost more than fetching them.
bool GainsAsHalves(const Operand& weights, const Operand& y);

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_NARROW_EXACT_HALVES_H_
