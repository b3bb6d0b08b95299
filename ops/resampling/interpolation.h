// How a value between the samples is made from its neighbours.

#ifndef TARN_OPS_RESAMPLING_INTERPOLATION_H_
#define TARN_OPS_RESAMPLING_INTERPOLATION_H_

#include <cstdint>

namespace tarn {

enum class Interpolation : uint8_t { kNearest, kLinear, kCubic };
inline constexpr const char* kInterpolationNames[] = {"nearest", "linear",
                                                      "cubic"};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_INTERPOLATION_H_
