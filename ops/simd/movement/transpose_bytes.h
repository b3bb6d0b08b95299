#ifndef TARN_OPS_SIMD_MOVEMENT_TRANSPOSE_BYTES_H_
#define TARN_OPS_SIMD_MOVEMENT_TRANSPOSE_BYTES_H_

#include "ops/simd/movement/copy_box.h"

namespace tarn::simd {

// Copies a box of bytes that is contiguous along `inner` in the target, and
// along `middle` in the source. Gives false, having done nothing, for one too
// small for vectors.
bool TransposeBytes(const CopyBox& box);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_MOVEMENT_TRANSPOSE_BYTES_H_
