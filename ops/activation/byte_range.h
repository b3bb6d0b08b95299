// The last step of every quantized kernel, which makes a byte of an f32:
//
//   byte = clamp(round(value) + zero_point, low, high)
//
// Ties go to the even number, and NaN gives `low`. A Relu or a clamp only
// narrows the range.

#ifndef TARN_OPS_ACTIVATION_BYTE_RANGE_H_
#define TARN_OPS_ACTIVATION_BYTE_RANGE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace tarn {

// From a signed byte to the unsigned one that keeps its place in the order. On
// the bits, that flips the top one.
inline constexpr int kSignShift = 128;

struct ByteRange {
  static ByteRange Whole(bool is_signed, int64_t zero_point) {
    const int shift = is_signed ? kSignShift : 0;
    return {is_signed, zero_point, -shift, UINT8_MAX - shift};
  }

  bool operator==(const ByteRange&) const = default;

  bool is_valid() const {
    const ByteRange whole = Whole(is_signed, zero_point);
    return whole.low <= std::min(low, zero_point) && low <= high &&
           std::max(high, zero_point) <= whole.high;
  }

  int64_t Round(float value) const {
    const float steps = std::nearbyint(value) + static_cast<float>(zero_point);
    if (std::isnan(steps)) return low;
    return static_cast<int64_t>(
        std::clamp(steps, static_cast<float>(low), static_cast<float>(high)));
  }

  bool is_signed = false;
  int64_t zero_point = 0;
  int64_t low = 0;
  int64_t high = UINT8_MAX;
};

}  // namespace tarn

#endif  // TARN_OPS_ACTIVATION_BYTE_RANGE_H_
