#include "ops/signal/fourier.h"

#include <complex>
#include <numbers>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/signal/frames.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

TEST(Fourier, MatchesTheDefinitionAtEveryLength) {
  constexpr int kSamples = 50;
  const Tensor x = RandomTensor(DType::kF64, {kSamples, 3, 2}, 1);
  for (int length = 1; length <= 72; ++length) {
    std::vector<double> expected;
    for (int bin = 0; bin < length * 3; ++bin) {
      const int k = bin / 3;
      std::complex<double> sum;
      for (int n = 0; n < std::min(length, kSamples); ++n) {
        const int at = (n * 3 + bin % 3) * 2;
        sum += std::complex(x.DoubleAt(at), x.DoubleAt(at + 1)) *
               std::polar(1.0, -2 * std::numbers::pi * k * n / length);
      }
      expected.insert(expected.end(), {sum.real(), sum.imag()});
    }
    EXPECT_TRUE(
        Close(Must(ApplyHook(Fourier{}, {x, I64({0}), I64({length})}))[0],
              MakeTensor(DType::kF64, {length, 3, 2}, expected), 1e-12));
  }
}

TEST(Fourier, HalfASpectrumGivesTheSignalBack) {
  for (const int length : {2, 15, 400}) {
    const Tensor x = RandomTensor(DType::kF32, {2, length, 1}, 1);
    const Tensor half =
        Must(ApplyHook(Fourier{.one_sided = true}, {x, I64({1})}))[0];
    EXPECT_EQ(half.dims(), (Dims{2, length / 2 + 1, 2}));
    EXPECT_TRUE(Close(Must(ApplyHook(Fourier{true, true},
                                     {half, I64({-2}), I64({length})}))[0],
                      x));
  }
}

TEST(Fourier, RefusesWhatIsNoSignal) {
  const Tensor x = RandomTensor(DType::kF32, {4, 2}, 1);
  EXPECT_TRUE(Fails(ApplyHook(Fourier{}, {x, I64({1})}), "not a signal"));
  EXPECT_TRUE(
      Fails(ApplyHook(Fourier{}, {x, I64({0}), I64({0})}), "must be positive"));
}

TEST(Frames, TakesThoseThatFit) {
  const Tensor x = F32({1, 6, 1}, {0, 1, 2, 3, 4, 5});
  EXPECT_TRUE(Close(Must(ApplyHook(Frames{}, {x, I64({2}), I64({3})}))[0],
                    F32({1, 2, 3, 1}, {0, 1, 2, 2, 3, 4}), 0));
  EXPECT_TRUE(
      Fails(ApplyHook(Frames{}, {x, I64({2}), I64({7})}), "does not fit"));
}

}  // namespace
}  // namespace tarn::test
