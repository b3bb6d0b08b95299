// Every 16-bit pattern, and every boundary between two, against IEEE 754's
// definition.

#include "engine/tensor/half.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace tarn {
namespace {

constexpr int kSign = 0x8000;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class Half, int kFractionBits>
struct Format {
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  static constexpr int kInfinityBits = (2 * kBias + 1) << kFractionBits;

  // Infinity's pattern counts as the next power of two, as it does in rounding.
  static double Value(int bits) {
    const int exponent = bits >> kFractionBits;
    const double fraction =
        std::ldexp(bits % (1 << kFractionBits), -kFractionBits);
    return exponent == 0 ? std::ldexp(fraction, 1 - kBias)
                         : std::ldexp(1 + fraction, exponent - kBias);
  }
  static float Widen(int bits) {
    return std::bit_cast<Half>(static_cast<uint16_t>(bits));
  }
  static int Narrow(float value) { return Half(value).bits; }
};

template <class F>
class HalfTest : public testing::Test {};
using Formats = testing::Types<Format<Float16, 10>, Format<BFloat16, 7>>;
TYPED_TEST_SUITE(HalfTest, Formats);

TYPED_TEST(HalfTest, WidensExactly) {
  using F = TypeParam;
  for (int bits = 0; bits < F::kInfinityBits; ++bits) {
    ASSERT_EQ(F::Widen(bits), F::Value(bits)) << bits;
    ASSERT_EQ(F::Widen(bits | kSign), -F::Value(bits)) << bits;
  }
  EXPECT_TRUE(std::signbit(F::Widen(kSign)));
  EXPECT_EQ(F::Widen(F::kInfinityBits), kInfinity);
  EXPECT_EQ(F::Widen(F::kInfinityBits | kSign), -kInfinity);
  for (int bits = F::kInfinityBits + 1; bits < kSign; ++bits) {
    ASSERT_TRUE(std::isnan(F::Widen(bits))) << bits;
    ASSERT_TRUE(std::isnan(F::Widen(bits | kSign))) << bits;
  }
}

TYPED_TEST(HalfTest, NarrowsToTheNearestAndTiesToEven) {
  using F = TypeParam;
  const auto gives = [](float value, int bits) {
    return F::Narrow(value) == bits && F::Narrow(-value) == (bits | kSign);
  };
  for (int bits = 0; bits < F::kInfinityBits; ++bits) {
    const auto tie =
        static_cast<float>((F::Value(bits) + F::Value(bits + 1)) / 2);
    ASSERT_TRUE(gives(static_cast<float>(F::Value(bits)), bits)) << bits;
    ASSERT_TRUE(gives(std::nextafter(tie, 0.0F), bits)) << bits;
    ASSERT_TRUE(gives(tie, bits + bits % 2)) << bits;
    ASSERT_TRUE(gives(std::nextafter(tie, kInfinity), bits + 1)) << bits;
  }
  EXPECT_TRUE(gives(std::numeric_limits<float>::denorm_min(), 0));
  EXPECT_TRUE(gives(std::numeric_limits<float>::max(), F::kInfinityBits));
  EXPECT_TRUE(gives(kInfinity, F::kInfinityBits));
}

TYPED_TEST(HalfTest, KeepsNanWhereverItsPayloadLies) {
  using F = TypeParam;
  for (const uint32_t word : {0x7f800001U, 0x7fc00000U, 0xffffffffU}) {
    EXPECT_TRUE(std::isnan(F::Widen(F::Narrow(std::bit_cast<float>(word)))));
  }
}

}  // namespace
}  // namespace tarn
