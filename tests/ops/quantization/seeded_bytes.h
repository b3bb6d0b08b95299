// Seeded cases for the integer kernels, and their rounding as the manual states
// it.

#ifndef TARN_TESTS_OPS_QUANTIZATION_SEEDED_BYTES_H_
#define TARN_TESTS_OPS_QUANTIZATION_SEEDED_BYTES_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <random>

#include "ops/quantization/byte_functions.h"
#include "tests/support/testing.h"

namespace tarn::test {

class ByteDice {
 public:
  explicit ByteDice(uint64_t seed) : random_(seed) {}

  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }
  bool Chance(int percent) { return Between(0, 99) < percent; }
  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, std::ssize(choices) - 1)];
  }

  DType Type() { return OneOf({DType::kU8, DType::kI8}); }
  Tensor Any(DType dtype, DimsView dims) {
    return RandomTensor(dtype, dims, random_());
  }
  int64_t ZeroPoint(DType dtype) {
    return static_cast<int64_t>(Any(dtype, {}).DoubleAt(0));
  }

  ByteRange Range() {
    const DType dtype = Type();
    ByteRange range = ByteRange::Whole(dtype == DType::kI8, ZeroPoint(dtype));
    if (Chance(40)) range.low += Between(0, 100);
    if (Chance(40)) range.high -= Between(0, 100);
    return range;
  }

  // Often a power of two, which makes ties.
  float Near(double value) {
    const double power = std::exp2(std::round(std::log2(value)));
    return static_cast<float>(
        Chance(30) ? power
                   : value * static_cast<double>(Between(500, 2000)) / 1000);
  }

  ByteArithmetic Arithmetic(DType a, DType b) {
    const bool multiplies = Chance(40);
    return {multiplies,
            ZeroPoint(a),
            Near(multiplies ? 0.1 : 0.5),
            ZeroPoint(b),
            Near(multiplies ? 0.1 : 0.5) * OneOf({1.0F, -1.0F}),
            Range()};
  }

 private:
  std::mt19937_64 random_;
};

inline double Rounded(float value, const ByteRange& range) {
  return std::clamp<double>(
      std::nearbyint(double{value}) + static_cast<double>(range.zero_point),
      static_cast<double>(range.low), static_cast<double>(range.high));
}

inline double Combined(const ByteArithmetic& op, double a, double b) {
  const float x = static_cast<float>(a - static_cast<double>(op.a_zero_point)) *
                  op.a_factor;
  const float y = static_cast<float>(b - static_cast<double>(op.b_zero_point)) *
                  op.b_factor;
  return Rounded(op.multiplies ? x * y : x + y, op.range);
}

inline double LookedUp(const Tensor& table, double byte) {
  return table.DoubleAt(static_cast<int64_t>(byte < 0 ? byte + 256 : byte));
}

}  // namespace tarn::test

#endif  // TARN_TESTS_OPS_QUANTIZATION_SEEDED_BYTES_H_
