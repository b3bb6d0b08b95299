// The two 16-bit floating-point types. They only store: arithmetic happens in
// float, and narrowing rounds to the nearest, ties to even.

#ifndef TARN_ENGINE_TENSOR_HALF_H_
#define TARN_ENGINE_TENSOR_HALF_H_

#include <bit>
#include <cstdint>

namespace tarn {

// IEEE 754 binary16.
struct Float16 {
  Float16() = default;

  constexpr explicit Float16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7fffffff;
    uint32_t narrow = 0;
    if (magnitude > 0x7f800000) {
      narrow = 0x7e00;
    } else if (magnitude >= 0x477ff000) {  // 65520 and up round to infinity.
      narrow = 0x7c00;
    } else if (magnitude < 0x38800000) {
      // Denormal. At 0.5 a float's last bit is worth 2^-24, as the result's
      // is, so the addition does the rounding.
      const float aligned = std::bit_cast<float>(magnitude) + 0.5F;
      narrow = std::bit_cast<uint32_t>(aligned) & 0x7ff;
    } else {
      const uint32_t rebiased = magnitude - (112U << 23);
      narrow = (rebiased + 0xfff + (rebiased >> 13 & 1)) >> 13;
    }
    bits = static_cast<uint16_t>(narrow | (word >> 16 & 0x8000));
  }

  // NOLINTNEXTLINE(google-explicit-constructor): widening loses nothing.
  constexpr operator float() const {
    const uint32_t magnitude = bits & 0x7fffU;
    uint32_t wide = (magnitude << 13) + (112U << 23);
    if (magnitude >= 0x7c00) wide |= 0x7f800000;
    if (magnitude < 0x400) {
      wide = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    }
    return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
  }

  uint16_t bits;
};

// The upper half of a float.
struct BFloat16 {
  BFloat16() = default;

  constexpr explicit BFloat16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7fffffff) > 0x7f800000;
    const uint32_t rounded =
        is_nan ? word | 0x400000 : word + 0x7fff + (word >> 16 & 1);
    bits = static_cast<uint16_t>(rounded >> 16);
  }

  // NOLINTNEXTLINE(google-explicit-constructor): widening loses nothing.
  constexpr operator float() const {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  }

  uint16_t bits;
};

}  // namespace tarn

#endif  // TARN_ENGINE_TENSOR_HALF_H_
