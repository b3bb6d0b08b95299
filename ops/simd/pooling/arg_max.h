// The maximum of one window and its place, in many channels at once.

#ifndef TARN_OPS_SIMD_POOLING_ARG_MAX_H_
#define TARN_OPS_SIMD_POOLING_ARG_MAX_H_

#include <array>
#include <cstdint>

namespace tarn::simd::pooling {

// From one channel to the next.
struct ChannelSteps {
  int64_t from;  // Must fit in 32 bits when multiplied by 16.
  int64_t values;
  int64_t indices;
  int64_t number;
};

struct ArgMaxWindow {
  struct Axis {
    int64_t taps;  // At least one.
    int64_t from_step;
    int32_t number_step;
  };

  // The first channel's first tap, and that tap's number.
  const float* from;
  int64_t number;
  std::array<Axis, 3> axes;

  float* values;
  int64_t* indices;  // Gets the number of the last NaN, or the first maximum.
};

using ArgMaxFunction = void (*)(const ArgMaxWindow& window, int64_t channels,
                                const ChannelSteps& steps);

// For the current instruction set.
ArgMaxFunction ArgMaxLoop();

}  // namespace tarn::simd::pooling

#endif  // TARN_OPS_SIMD_POOLING_ARG_MAX_H_
