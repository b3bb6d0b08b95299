#ifndef TARN_OPS_SIMD_DETECTION_OVERLAP_H_
#define TARN_OPS_SIMD_DETECTION_OVERLAP_H_

#include <cstdint>

namespace tarn::simd {

// Boxes are kept in blocks of this many: their tops, lefts, bottoms and rights.
inline constexpr int64_t kBoxesPerBlock = 16;

// Whether the intersection over union of `box` and any of those in `blocks`
// exceeds `limit`. Boxes without an area, such as zeros, overlap none.
bool OverlapsAny(const float box[4], const float* blocks, int64_t block_count,
                 float limit);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_DETECTION_OVERLAP_H_
