// Seeded random pools: the hooks, and every kernel on every instruction set,
// against the float64 reference.

#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>
#include <random>
#include <string>

#include "engine/graph/eager.h"
#include "engine/graph/printer.h"
#include "ops/pooling/backward.h"
#include "ops/pooling/family.h"
#include "tests/ops/pooling/global_average.h"
#include "tests/ops/pooling/reference.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using Mode = Pooling::Mode;

// How large the cases of one test are.
struct Scale {
  int cases;
  int64_t plane;   // About the most elements in a plane.
  int64_t window;  // About the most taps in a window.
  int64_t elements;
};

class Cases {
 public:
  Cases(uint64_t seed, const Scale& scale) : random_(seed), scale_(scale) {}

  Pooling NextPooling() {
    Pooling op;
    op.mode = OneOf({Mode::kMax, Mode::kMax, Mode::kMax, Mode::kAverage,
                     Mode::kAverage, Mode::kAverageExcludePad,
                     Mode::kAverageExcludePad, Mode::kLp, Mode::kSignedLp});
    SetCommon(op, op.mode == Mode::kMax, op.mode >= Mode::kLp);
    if (OneIn(5)) op.padding = static_cast<Padding>(Between(1, 4));
    op.ceil_mode = OneIn(3);
    const bool is_average =
        op.mode == Mode::kAverage || op.mode == Mode::kAverageExcludePad;
    if (is_average && OneIn(6)) op.divisor_override = OneOf({1, 2, 6, -4});
    const bool pads = op.padding == Padding::kExplicit && !OneIn(3);
    Dims end_pads;
    for (const int64_t size : sizes_) {
      const int64_t window = OneIn(10) ? size : Between(1, Root(scale_.window));
      op.window.push_back(window);
      op.strides.push_back(
          OneOf<int64_t>({1, 1, 2, window, Between(1, window + 2)}));
      if (window == size) op.strides.back() = size;
      op.dilations.push_back(OneIn(6) ? Between(2, 3) : 1);
      const int64_t most_pad = OneIn(8) ? 2 * window + 2 : window / 2;
      op.pads.push_back(pads ? Between(0, most_pad) : 0);
      end_pads.push_back(pads ? Between(0, most_pad) : 0);
    }
    op.pads.insert(op.pads.end(), end_pads.begin(), end_pads.end());
    return op;
  }

  AdaptivePooling NextAdaptive() {
    using Adaptive = AdaptivePooling::Mode;
    AdaptivePooling op;
    op.mode = OneOf({Adaptive::kMax, Adaptive::kMax, Adaptive::kAverage,
                     Adaptive::kAverage, Adaptive::kAverage, Adaptive::kLp});
    SetCommon(op, op.mode == Adaptive::kMax, op.mode == Adaptive::kLp);
    if (!OneIn(4)) op.rule = AdaptivePooling::Rule::kExact;
    const bool global = OneIn(3);
    for (const int64_t size : sizes_) {
      op.output_size.push_back(
          global ? 1
                 : OneOf<int64_t>({-1, Between(1, 7), Between(1, 7),
                                   Between(1, size + 3)}));
    }
    return op;
  }

  // For the operator that was drawn last. A third of the inputs are full of
  // ties, and some hold NaN and infinities.
  Tensor Input() {
    std::vector<double> values(ElementCount(dims_));
    const bool ties = OneIn(3);
    for (double& value : values) {
      if (IsFloat(dtype_)) {
        value = ties ? Between(-2, 2) : Between(-100000, 100000) / 100001.0;
      } else {
        value = Between(0, ties ? 3 : 255) - (dtype_ == DType::kI8 ? 128 : 0);
      }
    }
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    for (int64_t n = IsFloat(dtype_) && OneIn(3) ? Between(1, 6) : 0; n > 0;
         --n) {
      values[Between(0, std::ssize(values) - 1)] =
          OneOf({std::nan(""), kInfinity, -kInfinity});
    }
    return MakeTensor(dtype_, dims_, values);
  }

 private:
  template <class Pool>
  void SetCommon(Pool& op, bool is_max, bool is_lp) {
    dtype_ = OneIn(2) ? DType::kF32
                      : OneOf({DType::kF32, DType::kF64, DType::kF16,
                               DType::kBF16, is_lp ? DType::kF32 : DType::kI8,
                               is_lp ? DType::kF32 : DType::kU8});
    if (IsInteger(dtype_)) op.zero_point = Between(0, 127);
    if (is_lp) op.p = OneOf({1.0F, 2.0F, 2.0F, 4.0F});
    if (is_max && OneIn(3)) {
      op.indices = static_cast<PoolIndices>(Between(1, 3));
    }
    op.spatial_rank = OneOf({1, 2, 2, 3});
    sizes_.assign(op.spatial_rank, 0);
    for (int64_t& size : sizes_) size = Between(1, Root(scale_.plane));

    const int64_t batch = OneOf({0, 1, 1, 2, 3});  // 0 for none.
    const int64_t room =
        scale_.elements / ElementCount(sizes_) / std::max<int64_t>(1, batch);
    const int64_t channels =
        std::clamp<int64_t>(room, 1,
                            OneOf<int64_t>({1, 3, Between(2, 9), Between(9, 40),
                                            Between(40, 300)}));
    dims_ = sizes_;
    if (OneIn(2)) op.format = PoolFormat::kChannelsLast;
    dims_.insert(
        op.format == PoolFormat::kChannelsLast ? dims_.end() : dims_.begin(),
        channels);
    if (batch > 0) dims_.insert(dims_.begin(), batch);
  }

  int64_t Root(int64_t volume) const {
    return std::llround(std::pow(volume, 1.0 / sizes_.size()));
  }
  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % (most - least + 1));
  }
  bool OneIn(int n) { return Between(1, n) == 1; }
  template <class T>
  T OneOf(std::initializer_list<T> values) {
    return values.begin()[Between(0, std::ssize(values) - 1)];
  }

  std::mt19937_64 random_;
  Scale scale_;
  DType dtype_ = DType::kF32;
  Dims sizes_;
  Dims dims_;
};

// One unit in the last place for the 16-bit types.
double SumTolerance(DType dtype) {
  if (dtype == DType::kF16) return 0x1p-10;
  if (dtype == DType::kBF16) return 0x1p-7;
  if (dtype == DType::kF64) return 1e-12;
  return dtype == DType::kF32 ? 1e-5 : 0;
}

template <class Backward, class Pool>
void CheckBackward(const Pool& op, const Tensor& x,
                   const std::vector<Tensor>& outputs) {
  const Tensor dy =
      RandomTensor(x.dtype(), outputs[0].dims(), /*seed=*/x.size());
  std::vector<Tensor> inputs = {x, dy};
  if (op.indices == PoolIndices::kPlane) inputs.push_back(outputs[1]);
  EXPECT_TRUE(Close(Must(ApplyHook(Backward{op}, inputs))[0],
                    *Reference(op, x, &dy)->dx, SumTolerance(x.dtype())));
}

// Counts, by name, the kernels that ran.
template <class Backward, class Pool>
void CheckCase(const Pool& op, const Tensor& x,
               std::map<std::string, int>& counts) {
  SCOPED_TRACE(ToString(op) + " on " + ToString(x.dtype(), x.dims()));
  const std::optional<ReferenceResult> expected = Reference(op, x);
  const auto eager = ApplyHook(op, {x});
  ASSERT_EQ(eager.ok(), expected.has_value()) << eager.status();
  if (!expected) return;
  const double tolerance =
      op.mode == Pool::Mode::kMax ? 0 : SumTolerance(x.dtype());
  for (size_t i = 0; i < expected->outputs.size(); ++i) {
    EXPECT_TRUE(Close((*eager)[i], expected->outputs[i], tolerance));
  }

  Catalog catalog = CatalogOf<PoolingFamily>();
  for (const std::string& name : CheckKernels(
           catalog.Find(Pool::kName)->kernels, {.op = op,
                                                .inputs = {x},
                                                .expected = expected->outputs,
                                                .tolerance = tolerance})) {
    ++counts[name];
  }
  if (IsFloat(x.dtype()) && op.mode < Pool::Mode::kLp &&
      op.indices <= PoolIndices::kPlane) {
    CheckBackward<Backward>(op, x, expected->outputs);
  }
}

// Each repetition under --gtest_repeat draws new cases.
void CheckCases(uint64_t& seed, const Scale& scale) {
  Cases cases(seed++, scale);
  std::map<std::string, int> counts;
  for (int i = 0; i < scale.cases && !testing::Test::HasFailure(); ++i) {
    if (i % 3 == 0) {
      const AdaptivePooling op = cases.NextAdaptive();
      CheckCase<AdaptivePoolingBackward>(op, cases.Input(), counts);
    } else {
      const Pooling op = cases.NextPooling();
      CheckCase<PoolingBackward>(op, cases.Input(), counts);
    }
  }
  EXPECT_GT(counts["pool_scalar"], scale.cases / 2);
  EXPECT_GT(counts["pool_vector"], scale.cases / 3);
  EXPECT_GT(counts["pool_indices"], 0);
  EXPECT_GT(counts[kGlobalAverageKernel], 0);
}

// Short windows at a stride of 2 have a loop of their own, with many edges.
TEST(PoolingProperty, HalvedRows) {
  std::map<std::string, int> counts;
  for (const Mode mode : {Mode::kMax, Mode::kAverageExcludePad}) {
    for (const int64_t width : {9, 32, 33, 71, 9000}) {
      const Tensor x = RandomTensor(
          DType::kF32, {1, width > 100 ? 1 : 7, width}, /*seed=*/width);
      for (int64_t bits = 0; bits < 8; ++bits) {
        const Pooling op = {
            .mode = mode,
            .window = {std::min<int64_t>(3, x.dims()[1]), 2 + (bits & 1)},
            .strides = {2},
            .pads = {0, bits >> 1 & 1, 0, bits >> 2}};
        CheckCase<PoolingBackward>(op, x, counts);
      }
    }
  }
  EXPECT_EQ(counts["pool_vector"], 80);
}

// So do windows of three or four that lie side by side.
TEST(PoolingProperty, AbuttingWindows) {
  std::map<std::string, int> counts;
  for (const Mode mode : {Mode::kMax, Mode::kAverage}) {
    for (const int64_t width : {13, 48, 67, 1000}) {
      std::vector<double> values =
          Elements(RandomTensor(DType::kF32, {10 * width}, /*seed=*/width));
      values[width + 4] = std::nan("");
      for (int64_t bits = 0; bits < 8; ++bits) {
        const int64_t window = 3 + (bits & 1);
        const Pooling op = {.mode = mode,
                            .window = {window},
                            .pads = {bits >> 1 & 1},
                            .ceil_mode = bits >= 4};
        CheckCase<PoolingBackward>(op, F32({2, 5, width}, values), counts);
      }
    }
  }
  EXPECT_EQ(counts["pool_vector"], 64);
}

// Large planes reach XNNPACK in parts, and some of them as pixels.
TEST(PoolingProperty, LargeGlobalAverages) {
  const AdaptivePooling op = {.mode = AdaptivePooling::Mode::kAverage,
                              .output_size = {1},
                              .spatial_rank = 1};
  std::map<std::string, int> counts;
  for (const int64_t size : {1021, 1024, 33 * 32, 227 * 64}) {
    std::vector<double> values =
        Elements(RandomTensor(DType::kF32, {3, size}, /*seed=*/size));
    values[size + 5] = std::nan("");
    CheckCase<AdaptivePoolingBackward>(op, F32({3, size}, values), counts);
  }
  EXPECT_EQ(counts[kGlobalAverageKernel], 4);
}

TEST(PoolingProperty, SmallTensors) {
  static uint64_t seed = 1000;
  CheckCases(seed,
             {.cases = 500, .plane = 150, .window = 20, .elements = 2000});
}

TEST(PoolingProperty, LongWindows) {
  static uint64_t seed = 2000;
  CheckCases(seed,
             {.cases = 200, .plane = 1500, .window = 300, .elements = 3000});
}

TEST(PoolingProperty, ManyTiles) {
  static uint64_t seed = 3000;
  CheckCases(seed,
             {.cases = 100, .plane = 12000, .window = 30, .elements = 24000});
}

TEST(PoolingProperty, MaximaOfBytesInSmallWindows) {
  std::map<std::string, int> counts;
  int seed = 0;
  for (const DType dtype : {DType::kU8, DType::kI8}) {
    for (const int64_t channels : {2, 7, 16, 45, 130}) {
      const Tensor x = RandomTensor(dtype, {2, channels, 9, 8}, ++seed);
      for (const int64_t window : {2, 3}) {
        const Pooling op = {.window = {window},
                            .strides = {1 + seed % 2},
                            .pads = {seed % 3 % 2},
                            .ceil_mode = seed % 4 == 1};
        CheckCase<PoolingBackward>(op, x, counts);
      }
    }
  }
  CheckCase<PoolingBackward>(
      Pooling{.window = {2}, .strides = {1}, .pads = {1}},
      RandomTensor(DType::kU8, {1, 24, 1, 1}, 0), counts);
  EXPECT_EQ(counts["pool_bytes"], 21);
}

// Sums of more than 257 bytes overflow 16 bits.
TEST(PlaneSums, AreExact) {
  for (const DType dtype : {DType::kU8, DType::kI8}) {
    for (const int64_t channels : {1, 9, 16, 24, 131}) {
      for (const int64_t pixels : {1, 8, 600}) {
        const Tensor x =
            channels == 16 ? MakeTensor(dtype, {2, channels, pixels},
                                        std::vector<double>(
                                            2 * channels * pixels,
                                            dtype == DType::kU8 ? 255 : -128))
                           : RandomTensor(dtype, {2, channels, pixels}, pixels);
        std::vector<double> sums(2 * channels);
        for (int64_t i = 0; i < x.size(); ++i)
          sums[i / pixels] += x.DoubleAt(i);
        const KernelCheck check = {
            PlaneSums{1},
            {x},
            {},
            {MakeTensor(DType::kI32, {2, channels, 1}, sums)}};
        EXPECT_TRUE(
            Close(Must(ApplyHook(check.op, {x}))[0], check.expected[0]));
        EXPECT_EQ(
            CheckKernels(
                {pooling::kPlaneSumsKernel, pooling::kPlanarSumsKernel}, check)
                .size(),
            kHasXnnpack ? 2 : 1);
      }
    }
  }
  const Tensor pixels =
      MakeTensor(DType::kI8, {1, 3, 2}, {1, 2, 3, 4, 5, -128});
  EXPECT_THAT(Elements(Must(ApplyHook(PlaneSums{1, PoolFormat::kChannelsLast},
                                      {pixels}))[0]),
              testing::ElementsAre(9, -122));
}

}  // namespace
}  // namespace tarn::test
