// The rules and examples of docs/pooling.md, on the hooks and on every kernel.

#include <cmath>
#include <limits>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/pooling/backward.h"
#include "ops/pooling/family.h"
#include "ops/pooling/max_unpool.h"
#include "tests/ops/pooling/global_average.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using Mode = Pooling::Mode;
using Adaptive = AdaptivePooling::Mode;
using Rule = AdaptivePooling::Rule;
using Values = std::vector<double>;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Tensor Row(const Values& values, DType dtype = DType::kF32) {
  return MakeTensor(dtype, {1, 1, std::ssize(values)}, values);
}
Tensor IndexRow(const Values& values) { return Row(values, DType::kI64); }

// Returns the names of the kernels that matched.
std::set<std::string> Expect(const Op& op, const std::vector<Tensor>& inputs,
                             const std::vector<Tensor>& expected,
                             double tolerance = 1e-6) {
  const std::vector<Tensor> outputs = Must(ApplyHook(op, inputs));
  EXPECT_EQ(outputs.size(), expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(Close(outputs.at(i), expected[i], tolerance));
  }
  if (expected[0].size() == 0) return {};
  Catalog catalog = CatalogOf<PoolingFamily>();
  const auto& kernels = catalog.Find(op.name())->kernels;
  std::set<std::string> matched =
      CheckKernels(kernels, {.op = op,
                             .inputs = inputs,
                             .expected = expected,
                             .tolerance = tolerance});
  EXPECT_EQ(matched.empty(), kernels.empty()) << "every kernel declines";
  return matched;
}

template <class Pool>
void ExpectRow(Pool op, const Values& x, const Values& y,
               DType dtype = DType::kF32) {
  op.spatial_rank = 1;
  Expect(op, {Row(x, dtype)}, {Row(y, dtype)});
}

TEST(PoolingRules, NoStrideMeansTheWindow) {
  ExpectRow(Pooling{.window = {2}}, {1, 2, 3, 4, 5}, {2, 4});
}

TEST(PoolingRules, SamePaddingDiffersBetweenOnnxAndPyTorch) {
  const Values x = {1, 2, 3, 4, 5, 6};
  ExpectRow(Pooling{.window = {3}, .padding = Padding::kSameUpper}, x, {3, 6});
  ExpectRow(Pooling{.window = {3}, .padding = Padding::kSameTorch}, x, {2, 5});
}

TEST(PoolingRules, TheOddPadGoesAtOneEnd) {
  ExpectRow(Pooling{.window = {2}, .padding = Padding::kSameUpper}, {1, 2, 3},
            {2, 3});
  ExpectRow(Pooling{.window = {2}, .padding = Padding::kSameLower}, {1, 2, 3},
            {1, 3});
}

TEST(PoolingRules, CeilModeDropsAWindowThatStartsInThePadding) {
  ExpectRow(Pooling{.window = {2}, .ceil_mode = true}, {1, 2, 3}, {2, 3});
  ExpectRow(Pooling{.window = {2}, .pads = {1}, .ceil_mode = true}, {1, 2, 3},
            {1, 3});
  ExpectRow(
      Pooling{.window = {2}, .padding = Padding::kValid, .ceil_mode = true},
      {1, 2, 3}, {2});
}

TEST(PoolingRules, AnAverageCountsPaddingButNotOverhang) {
  const Values x = {1, 2, 3, 4, 5};
  ExpectRow(Pooling{.mode = Mode::kAverage, .window = {2}, .pads = {0, 1}}, x,
            {1.5, 3.5, 2.5});
  ExpectRow(Pooling{.mode = Mode::kAverage, .window = {2}, .ceil_mode = true},
            x, {1.5, 3.5, 5});
  ExpectRow(
      Pooling{.mode = Mode::kAverageExcludePad, .window = {2}, .pads = {0, 1}},
      x, {1.5, 3.5, 5});
}

TEST(PoolingRules, DivisorOverrideBeatsBothCounts) {
  for (const Mode mode : {Mode::kAverage, Mode::kAverageExcludePad}) {
    ExpectRow(Pooling{.mode = mode,
                      .window = {2},
                      .pads = {0, 1},
                      .divisor_override = -4},
              {1, 2, 3}, {-0.75, -0.75});
  }
}

TEST(PoolingRules, PaddingNeverWins) {
  ExpectRow(Pooling{.window = {2}, .pads = {1}}, {-3, -kInf}, {-3, -kInf});
  ExpectRow(Pooling{.window = {2}, .pads = {1}}, {-3, -7}, {-3, -7},
            DType::kI8);
}

TEST(PoolingRules, AWindowWithoutTaps) {
  Pooling op = {.window = {1}, .pads = {1}, .spatial_rank = 1};
  ExpectRow(op, {5}, {-kInf, 5, -kInf});
  ExpectRow(op, {5}, {-128, 5, -128}, DType::kI8);
  op.indices = PoolIndices::kTensor;
  Expect(op, {Row({5})}, {Row({-kInf, 5, -kInf}), IndexRow({-1, 0, -1})});
  ExpectRow(
      Pooling{.mode = Mode::kAverageExcludePad, .window = {1}, .pads = {1}},
      {5}, {0, 5, 0});
}

TEST(PoolingRules, TheFirstMaximumWinsButTheLastNan) {
  const Pooling op = {
      .window = {3}, .spatial_rank = 1, .indices = PoolIndices::kPlane};
  Expect(op, {Row({1, 7, 7, kNan, kNan, 9, -kInf, -kInf, -kInf})},
         {Row({7, kNan, -kInf}), IndexRow({1, 4, 6})});
}

TEST(PoolingRules, ThreeWaysToNumberIndices) {
  const Tensor x = F32({1, 2, 2, 3}, {0, 9, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0});
  const auto expect = [&](PoolIndices indices, const Values& expected) {
    Expect(Pooling{.window = {2, 3}, .indices = indices}, {x},
           {F32({1, 2, 1, 1}, {9, 8}),
            MakeTensor(DType::kI64, {1, 2, 1, 1}, expected)});
  };
  expect(PoolIndices::kPlane, {1, 3});
  expect(PoolIndices::kTensor, {1, 9});
  expect(PoolIndices::kTensorColumnMajor, {2, 7});
}

TEST(PoolingRules, NanAndInfinityStayInTheirWindows) {
  constexpr int kWindow = 41;
  Values x(300, 1);
  x[100] = kNan;
  x[200] = kInf;
  Values y(x.size() - kWindow + 1, 1);
  std::fill_n(y.begin() + 101 - kWindow, kWindow, kNan);
  std::fill_n(y.begin() + 201 - kWindow, kWindow, kInf);
  for (const Mode mode : {Mode::kMax, Mode::kAverage}) {
    const Pooling op = {.mode = mode, .window = {kWindow, 1}, .strides = {1}};
    ExpectRow(Pooling{.mode = mode, .window = {kWindow}, .strides = {1}}, x, y);
    Expect(op, {F32({1, 1, std::ssize(x), 1}, x)},
           {F32({1, 1, std::ssize(y), 1}, y)});
  }
}

TEST(PoolingRules, IntegerAveragesRoundTiesToEven) {
  Pooling op = {.mode = Mode::kAverage, .window = {2}};
  ExpectRow(op, {0, 1, 1, 2, -3, -2, 127, 127}, {0, 2, -2, 127}, DType::kI8);
  op.divisor_override = 1;
  ExpectRow(op, {200, 200}, {255}, DType::kU8);
}

TEST(PoolingRules, IntegerPaddingIsTheZeroPoint) {
  ExpectRow(Pooling{.mode = Mode::kAverage,
                    .window = {2},
                    .pads = {1},
                    .zero_point = 101},
            {111, 102}, {106, 101}, DType::kU8);
}

TEST(PoolingRules, OnlyOnnxTakesAbsoluteValues) {
  ExpectRow(Pooling{.mode = Mode::kLp, .window = {2}, .p = 1}, {-3, 4}, {7});
  ExpectRow(Pooling{.mode = Mode::kSignedLp, .window = {2}, .p = 1}, {-3, 4},
            {1});
  // As torch.nn.functional.lp_pool1d(x, 2, 2, ceil_mode=True) gives it.
  ExpectRow(Pooling{.mode = Mode::kSignedLp, .window = {2}, .ceil_mode = true},
            {-3, 4, 2}, {5, std::sqrt(8.0)});
}

TEST(PoolingRules, TheTwoAdaptiveRulesDiffer) {
  AdaptivePooling op = {.mode = Adaptive::kAverage, .output_size = {3}};
  ExpectRow(op, {1, 2, 3, 4, 5}, {2, 3, 4});
  op.rule = Rule::kExact;
  ExpectRow(op, {1, 2, 3, 4, 5}, {1.5, 3, 4.5});
  ExpectRow(op, {1, 2}, {1, 1.5, 2});
  op.output_size = {0};
  ExpectRow(op, {1, 2}, {});
}

TEST(PoolingRules, TheAdaptiveSizeMayBeAnInput) {
  const Tensor x = F32({1, 2, 3}, {1, 2, 3, 6, 5, 4});
  for (const DType dtype : {DType::kI32, DType::kI64}) {
    Expect(AdaptivePooling{}, {x, MakeTensor(dtype, {2}, {-1, 1})},
           {F32({1, 2, 1}, {3, 6})});
  }
}

TEST(PoolingRules, BatchAndChannelsMayBeEmpty) {
  Expect(Pooling{.window = {2}}, {F32({0, 3, 4, 4}, {})},
         {F32({0, 3, 2, 2}, {})});
  Expect(Pooling{.window = {2}}, {F32({2, 0, 4, 4}, {})},
         {F32({2, 0, 2, 2}, {})});
}

TEST(PoolingAccuracy, LargeConstantPlanes) {
  const AdaptivePooling global = {.mode = Adaptive::kAverage,
                                  .output_size = {1}};
  const auto filled = [](DType dtype, const Dims& dims, double value) {
    return MakeTensor(dtype, dims, Values(ElementCount(dims), value));
  };
  // With two channels both layouts are tried. 331 is a prime.
  for (const int64_t side : {1024, 331}) {
    EXPECT_THAT(Expect(global, {filled(DType::kF32, {1, 2, side, side}, 0.1)},
                       {filled(DType::kF32, {1, 2, 1, 1}, 0.1)}),
                testing::Contains(kGlobalAverageKernel));
  }
  Expect(global, {filled(DType::kF16, {1, 1, 1024, 1024}, 60000)},
         {filled(DType::kF16, {1, 1, 1, 1}, 60000)});
}

#ifndef TARN_NO_XNNPACK
// Holds XNNPACK's kernel to the very bits.
void ExpectExactMeans(const Tensor& x, const Tensor& means) {
  const Pooling op = {
      .mode = Mode::kAverage, .window = {x.dims()[2]}, .spatial_rank = 1};
  EXPECT_THAT(
      CheckKernels(
          {pooling::kGlobalAverageKernel},
          {.op = op, .inputs = {x}, .expected = {means}, .tolerance = 0}),
      testing::ElementsAre(kGlobalAverageKernel));
}

TEST(PoolingAccuracy, TheGlobalAverageOfOnesIsOne) {
  // In f32, 41 * (1 / 41) is not 1.
  for (const int64_t n : {41, 47, 55, 61, 82, 2049}) {
    ExpectExactMeans(F32({2, 5, n}, Values(10 * n, 1)),
                     F32({2, 5, 1}, Values(10, 1)));
  }
}

TEST(PoolingAccuracy, AGlobalAverageIsFiniteWhereOnlyItsSumIsNot) {
  ExpectExactMeans(F32({1, 2, 4}, {3e38, 3e38, 3e38, 3e38, 1, 2, 3, 4}),
                   F32({1, 2, 1}, {3e38, 2.5}));
}
#endif

TEST(PoolingAccuracy, LongSlidingWindowsDoNotDrift) {
  const Pooling op = {.mode = Mode::kAverage,
                      .window = {3000},
                      .strides = {1},
                      .spatial_rank = 1};
  Expect(op, {F32({1, 17, 3020}, Values(17 * 3020, 0.1))},
         {F32({1, 17, 21}, Values(17 * 21, 0.1))});
}

TEST(PoolingAccuracy, AGlobalAverageKeepsNanAndInfinities) {
  const Tensor x =
      F32({1, 5, 2}, {1, kNan, kInf, 1, -kInf, 1, kInf, -kInf, 1, 2});
  EXPECT_THAT(
      Expect(Pooling{.mode = Mode::kAverage, .window = {2}, .spatial_rank = 1},
             {x}, {F32({1, 5, 1}, {kNan, kInf, -kInf, kNan, 1.5})}),
      testing::Contains(kGlobalAverageKernel));
}

TEST(PoolingBackwardRules, IndicesAreFollowedAndChecked) {
  const PoolingBackward op = {{.window = {2},
                               .strides = {1},
                               .spatial_rank = 1,
                               .indices = PoolIndices::kPlane}};
  const Tensor x = Row({0, 0, 0, 0});
  const Tensor dy = Row({1, 2, 4});
  Expect(op, {x, dy, IndexRow({1, 1, -1})}, {Row({0, 3, 0, 0})});
  EXPECT_TRUE(Fails(ApplyHook(op, {x, dy, IndexRow({1, 4, 2})}), "index 4"));
  EXPECT_TRUE(Fails(ApplyHook(op, {x, dy, IndexRow({1, -2, 2})}), "index -2"));
}

TEST(PoolingBackwardRules, AnEmptyGradientGivesZeros) {
  Expect(AdaptivePoolingBackward{{.rule = Rule::kExact, .spatial_rank = 1}},
         {Row({1, 2}), Row({})}, {Row({0, 0})});
}

TEST(MaxUnpoolRules, IndicesAreFollowedAndChecked) {
  const MaxUnpool op = {.window = {2}};
  Expect(op, {Row({5, 6, 7}), IndexRow({1, -1, 4})}, {Row({0, 5, 0, 0, 7, 0})});
  EXPECT_TRUE(Fails(ApplyHook(op, {Row({5}), IndexRow({2})}), "index 2"));
}

// As PyTorch's max_unpool2d, after a pool that left out a row and a column.
TEST(MaxUnpoolRules, IndicesCountOverTheStatedShape) {
  const Tensor x = F32({1, 1, 1, 1}, {7});
  Expect(MaxUnpool{.window = {2}, .strides = {2}, .has_output_shape = true},
         {x, MakeTensor(DType::kI64, x.dims(), {3}), I64({1, 1, 3, 3})},
         {F32({1, 1, 3, 3}, {0, 0, 0, 7, 0, 0, 0, 0, 0})});
}

TEST(MaxUnpoolRules, AStatedShapeUndoesAPaddedPool) {
  const Tensor x = F32({1, 1, 2, 2}, {1, 2, 3, 4});
  Expect(
      MaxUnpool{
          .window = {3}, .strides = {2}, .pads = {1}, .has_output_shape = true},
      {x, MakeTensor(DType::kI64, x.dims(), {0, 3, 12, 15}), I64({1, 1, 4, 4})},
      {F32({1, 1, 4, 4}, {1, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 4})});
}

}  // namespace
}  // namespace tarn::test
