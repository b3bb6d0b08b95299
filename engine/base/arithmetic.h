// Integer arithmetic for sizes, which a model file controls.

#ifndef TARN_ENGINE_BASE_ARITHMETIC_H_
#define TARN_ENGINE_BASE_ARITHMETIC_H_

#include <cstdint>
#include <optional>

namespace tarn {

// Division by a positive number, rounding toward minus and plus infinity.
constexpr int64_t FloorDiv(int64_t a, int64_t b) {
  return a / b - (a % b < 0 ? 1 : 0);
}
constexpr int64_t CeilDiv(int64_t a, int64_t b) {
  return a / b + (a % b > 0 ? 1 : 0);
}
constexpr int64_t RoundUp(int64_t a, int64_t multiple) {
  return CeilDiv(a, multiple) * multiple;
}

// An integer that remembers overflow, so that a formula is checked once:
//   (Checked(window - 1) * dilation + 1).value()
class Checked {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): mixes with plain integers.
  constexpr Checked(int64_t value) : value_(value) {}

  // Nothing if any step overflowed.
  constexpr std::optional<int64_t> value() const {
    return overflowed_ ? std::nullopt : std::optional(value_);
  }

  friend constexpr Checked operator+(Checked a, Checked b) {
    int64_t result = 0;
    const bool overflowed = __builtin_add_overflow(a.value_, b.value_, &result);
    return {result, overflowed || a.overflowed_ || b.overflowed_};
  }
  friend constexpr Checked operator-(Checked a, Checked b) {
    int64_t result = 0;
    const bool overflowed = __builtin_sub_overflow(a.value_, b.value_, &result);
    return {result, overflowed || a.overflowed_ || b.overflowed_};
  }
  friend constexpr Checked operator*(Checked a, Checked b) {
    int64_t result = 0;
    const bool overflowed = __builtin_mul_overflow(a.value_, b.value_, &result);
    return {result, overflowed || a.overflowed_ || b.overflowed_};
  }

 private:
  constexpr Checked(int64_t value, bool overflowed)
      : value_(value), overflowed_(overflowed) {}

  int64_t value_;
  bool overflowed_ = false;
};

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_ARITHMETIC_H_
