// A batch of lines of floats, each of which is normalized by itself.

#ifndef TARN_OPS_SIMD_NORMALIZATION_LINE_BLOCK_H_
#define TARN_OPS_SIMD_NORMALIZATION_LINE_BLOCK_H_

#include <cstdint>

namespace tarn::simd {

// If `step` is 1 the lines are rows, one after another. Otherwise they are the
// neighbouring columns of a matrix whose rows are `step` apart.
struct LineBlock {
  int64_t count;
  int64_t length;
  int64_t step;
};

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_NORMALIZATION_LINE_BLOCK_H_
