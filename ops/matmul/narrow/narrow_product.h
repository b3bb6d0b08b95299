#ifndef TARN_OPS_MATMUL_NARROW_NARROW_PRODUCT_H_
#define TARN_OPS_MATMUL_NARROW_NARROW_PRODUCT_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// A BlockMatMul, or a MatMul by constant halves (see exact_halves.h too). A row
// or two are multiplied by the weights as they come from memory. For more, each
// panel is first widened, unless the rows may be rounded to bytes.
extern const KernelCandidate kNarrowPanels;

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_NARROW_NARROW_PRODUCT_H_
