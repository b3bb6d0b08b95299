#include "ops/convolution/convolution.h"

#include <cmath>
#include <map>
#include <random>
#include <string>

#include "engine/graph/eager.h"
#include "ops/convolution/family.h"
#include "tests/support/kernel_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::Contains;
using testing::ElementsAre;

TEST(Convolution, MatchesAHandWorkedExample) {
  // Windows [0,1,2], [2,3,4] and [4,5,0] against [1,10,100].
  const Convolution op{
      .strides = {2},
      .pads = {1},
      .epilogue = {true, true, true, {Activation::Kind::kClamp, 0, 800}}};
  const std::vector<Tensor> y = Must(ApplyHook(
      op, {F32({1, 1, 5}, {1, 2, 3, 4, 5}), F32({1, 1, 3}, {1, 10, 100}),
           F32({1}, {2}), F32({1}, {1}), F32({1, 1, 3}, {0, 0, -200})}));
  EXPECT_THAT(Elements(y[0]), ElementsAre(421, 800, 0));
}

TEST(Convolution, TakesChannelsLastWeights) {
  // Taps [1,10] and [100,1000] against pixels [1,3] and [2,4].
  const std::vector<Tensor> y = Must(ApplyHook(
      Convolution{.channels_last_weights = true},
      {F32({1, 2, 2}, {1, 2, 3, 4}), F32({1, 2, 2}, {1, 10, 100, 1000})}));
  EXPECT_THAT(Elements(y[0]), ElementsAre(4231));
}

TEST(Convolution, KeepsWhatIsKnownOfAnOpenShape) {
  const Inferred inferred =
      Must(Convolution{.strides = {2}}.InferOutputAttrsFallible(
          {{DType::kF32, Dims{NamedDim(0), 3, kOpenDim, 9}},
           {DType::kF32, Dims{8, 3, 3, 3}}}));
  EXPECT_FALSE(inferred.validated);
  EXPECT_EQ(inferred.outputs[0].shape, (Dims{NamedDim(0), 8, kOpenDim, 4}));
}

TEST(Convolution, RefusesWithTheNumbers) {
  const auto infer = [](const Convolution& op, const Dims& x, const Dims& w) {
    return op.InferOutputAttrsFallible({{DType::kF32, x}, {DType::kF32, w}});
  };
  EXPECT_TRUE(Fails(infer({}, {1, 4, 5, 5}, {8, 3, 3, 3}),
                    "has 4 channels, but weights [8,3,3,3] take 3"));
  EXPECT_TRUE(Fails(infer({}, {1, 3, 5, 5}, {8, 3, 7, 7}), "does not fit"));
  EXPECT_TRUE(Fails(infer({.groups = 3}, {1, 3, 5, 5}, {8, 1, 3, 3}),
                    "do not divide into 3 groups"));
  EXPECT_TRUE(Fails(infer({.groups = 0}, {1, 3, 5}, {8, 3, 3}), "at least 1"));
  EXPECT_TRUE(Fails(infer({}, {1, 3, 5}, {8, 3, 3, 3}), "rank 4"));
}

class RandomCases {
 public:
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }

  // Checks every candidate, under a random epilogue.
  void Check(Convolution op, const Dims& input, const Dims& filters) {
    KernelCheck check{op, {Seeded(input), Seeded(filters)}, {1}};
    const auto inferred = op.InferOutputAttrsFallible(
        {{DType::kF32, input}, {DType::kF32, filters}});
    if (!inferred.ok()) return;  // The window does not fit.
    constexpr Activation kActivations[] = {
        {}, {Activation::Kind::kClamp, -1, 6}, {Activation::Kind::kHardSwish}};
    op.epilogue = {Between(0, 1) == 1, Between(0, 1) == 1, Between(0, 1) == 1,
                   kActivations[Between(0, 2)]};
    if (op.epilogue.scale) {
      check.inputs.push_back(Seeded({filters[0]}));
      check.constant_inputs.insert(2);
    }
    if (op.epilogue.bias) {
      check.inputs.push_back(Seeded({filters[0]}));
      if (filters[0] % 3 != 0) {
        check.constant_inputs.insert(op.epilogue.bias_index());
      }
    }
    if (op.epilogue.residual) {
      check.inputs.push_back(Seeded(*inferred->outputs[0].shape));
    }
    op.epilogue.slopes = !op.epilogue.activates() && count_ % 2 == 0;
    if (op.epilogue.slopes) check.inputs.push_back(Seeded({filters[0]}));
    // The same numbers, read in the other order, are as good a filter.
    op.channels_last_weights = ++count_ % 3 == 0;
    if (op.channels_last_weights) {
      Dims last = filters;
      std::rotate(last.begin() + 1, last.begin() + 2, last.end());
      check.inputs[1] = Must(Tensor::Copy(
          DType::kF32, last, check.inputs[1].data(), check.inputs[1].bytes()));
    }
    check.op = op;
    for (const std::string& name : CheckKernels(
             CatalogOf<ConvolutionFamily>().operators[0].kernels, check)) {
      ++matches[name];
    }
    if (HostRuns(HalfMath::kF16)) CheckInF16(op, check);
    if (HostRuns(HalfMath::kBf16)) CheckInBf16(op, check);
  }

  // Whether the f16 kernel has had as many cases, where the processor allows.
  bool HasMatchedInF16(const std::string& name, int count) {
    return !HostRuns(HalfMath::kF16) || half_matches_[name] >= count;
  }

  bool HasMatchedInBf16(const std::string& name, int count) {
    return !HostRuns(HalfMath::kBf16) || half_matches_[name] >= count;
  }

  std::map<std::string, int> matches;

 private:
  // The sums must be those of the rounded factors, to f32's tolerance.
  void CheckInBf16(const Convolution& op, KernelCheck check) {
    // The scale is rounded with the weights, so it must not round them.
    if (op.epilogue.scale) {
      std::vector<double> scales = Elements(check.inputs[2]);
      for (double& scale : scales) scale = scale > 0 ? 2 : -0.5;
      check.inputs[2] = MakeTensor(DType::kF32, check.inputs[2].dims(), scales);
    }
    std::vector<Tensor> rounded = check.inputs;
    for (const int i : {0, 1}) {
      const Dims dims = rounded[i].dims();
      const Tensor halves =
          MakeTensor(DType::kBF16, dims, Elements(rounded[i]));
      rounded[i] = MakeTensor(DType::kF32, dims, Elements(halves));
    }
    check.expected = Must(ApplyHook(op, rounded));
    check.half = HalfMath::kBf16;
    for (const std::string& name :
         CheckKernels({kBf16PointwiseKernel, kBf16DirectKernel}, check)) {
      ++half_matches_[name];
    }
  }

  // On -1, 0 and 1, whose sums are exact in f16, so that its few digits hide no
  // missing term. Only a HardSwish and the larger Winograd round.
  void CheckInF16(const Convolution& op, KernelCheck check) {
    for (int i = 0; i < std::ssize(check.inputs); ++i) {
      std::vector<double> values = Elements(check.inputs[i]);
      for (double& value : values) value = std::round(value);
      check.inputs[i] = MakeTensor(
          op.epilogue.follows_input_type(i) ? DType::kF16 : DType::kF32,
          check.inputs[i].dims(), values);
    }
    check.op = HalfConvolution{op};
    check.half = HalfMath::kF16;
    check.expected = Must(ApplyHook(check.op, check.inputs));
    const Catalog catalog = CatalogOf<ConvolutionFamily>();
    // Tolerances are shares of the largest result, which a clamp makes small.
    double largest = 1;
    for (const double value : Elements(check.expected[0]))
      largest = std::max(largest, std::abs(value));
    // The same sums in NumPy's float16 miss a tile's corners by a deviation of
    // sqrt(terms) / 130. This allows four of those, or half a term.
    const int64_t terms = check.inputs[1].size() / check.expected[0].dims()[1];
    const double rounding = std::max(0.5, std::sqrt(terms) / 32) / largest;
    for (const KernelCandidate& kernel : catalog.KernelsOf(check.op)) {
      const bool rounds =
          op.epilogue.activation.kind == Activation::Kind::kHardSwish;
      check.tolerance = kernel.name == "winograd_4x4" ? rounding
                        : rounds                      ? 2e-3
                                                      : 0;
      for (const std::string& name : CheckKernels({kernel}, check))
        ++half_matches_[name];
    }
  }

  Tensor Seeded(const Dims& dims) {
    return RandomTensor(DType::kF32, dims, random_());
  }

  std::mt19937_64 random_{7};
  int count_ = 0;
  std::map<std::string, int> half_matches_;
};

TEST(ConvolutionKernels, AgreeOnAnyGeometry) {
  RandomCases cases;
  for (int i = 0; i < 150; ++i) {
    const int64_t rank = cases.Between(1, 3);
    Convolution op{.groups = i % 3 == 0 ? cases.Between(2, 4) : 1};
    Dims filters = {op.groups * cases.Between(1, 37), cases.Between(1, 11)};
    Dims input = {cases.Between(1, 2), op.groups * filters[1]};
    for (int axis = 0; axis < rank; ++axis) {
      input.push_back(cases.Between(1, 24 / rank));
      filters.push_back(cases.Between(1, 4));
      op.strides.push_back(cases.Between(1, 3));
      op.dilations.push_back(cases.Between(0, 3) == 0 ? 2 : 1);
      op.pads.insert(op.pads.end(), {cases.Between(0, 3), cases.Between(0, 3)});
    }
    cases.Check(op, input, filters);
  }
  EXPECT_GT(cases.matches["direct"], 100);
  EXPECT_GT(cases.matches["stem"], 30);
  EXPECT_TRUE(cases.HasMatchedInF16("direct", 100));
  EXPECT_TRUE(cases.HasMatchedInF16("stem", 20));
  EXPECT_TRUE(cases.HasMatchedInBf16("direct_bf16", 100));
}

TEST(ConvolutionKernels, AgreeOnPointwise) {
  RandomCases cases;
  for (int i = 0; i < 30; ++i) {
    const int64_t channels = cases.Between(1, i % 10 == 0 ? 1200 : 70);
    cases.Check({},
                {cases.Between(1, 2), channels, cases.Between(1, 9),
                 cases.Between(1, 13)},
                {cases.Between(1, 150), channels, 1, 1});
  }
  EXPECT_EQ(cases.matches["pointwise"], 30);
  EXPECT_TRUE(cases.HasMatchedInF16("pointwise", 30));
  EXPECT_TRUE(cases.HasMatchedInBf16("pointwise_bf16", 30));
}

TEST(ConvolutionKernels, AgreeOnDepthwise) {
  RandomCases cases;
  for (int i = 0; i < 120; ++i) {
    const int64_t channels = cases.Between(1, i % 8 == 0 ? 150 : 36);
    const int64_t window = i % 5 == 0 ? cases.Between(1, 9) : 3 + i % 3 * 2;
    const int64_t rank = i % 7 == 0 ? cases.Between(1, 3) : 2;
    Dims input = {cases.Between(1, 2), channels};
    Dims filters = {channels, 1};
    for (int axis = 0; axis < rank; ++axis) {
      input.push_back(cases.Between(1, rank == 3 ? 6 : 19));
      filters.push_back(rank == 3 ? 3 : window);
    }
    cases.Check({.strides = {cases.Between(0, 2) == 0 ? 2 : 1},
                 .dilations = {cases.Between(0, 3) == 0 ? 2 : 1},
                 .pads = {cases.Between(0, window)},
                 .groups = channels},
                input, filters);
  }
  EXPECT_GT(cases.matches["depthwise"], 80);
  EXPECT_TRUE(cases.HasMatchedInF16("depthwise", 80));
}

TEST(ConvolutionKernels, AgreeOnLongDepthwise) {
  RandomCases cases;
  for (int i = 0; i < 30; ++i) {
    const int64_t channels = cases.Between(1, 40);
    const int64_t window = cases.Between(2, 33);
    const int64_t dilation = cases.Between(1, 7);
    cases.Check({.strides = {i % 5 == 0 ? 2 : 1},
                 .dilations = {dilation},
                 .pads = {window / 2 * dilation},
                 .groups = channels},
                {1, channels, cases.Between(1, 150)}, {channels, 1, window});
  }
  EXPECT_EQ(cases.matches["depthwise"], 30);
}

TEST(ConvolutionKernels, AgreeOnNarrowGroups) {
  RandomCases cases;
  for (int i = 0; i < 40; ++i) {
    const int64_t width = 2 << (i % 4);
    const int64_t inputs = i % 3 == 0 ? cases.Between(1, width) : width;
    const int64_t groups = cases.Between(1, 160 / width);
    const int64_t window = i % 5 == 0 ? cases.Between(1, 4) : 3;
    cases.Check(
        {.strides = {cases.Between(1, 2)}, .pads = {2}, .groups = groups},
        {1, groups * inputs, cases.Between(1, 6), cases.Between(1, 17)},
        {groups * width, inputs, window, window});
  }
  EXPECT_GE(cases.matches["depthwise"], 20);
}

TEST(ConvolutionKernels, AgreeOnFewOutputs) {
  RandomCases cases;
  for (int i = 0; i < 16; ++i) {
    const int64_t channels = cases.Between(1, 50);
    cases.Check(
        {.strides = {cases.Between(1, 2)}, .pads = {2}},
        {2, channels, cases.Between(1, 9), cases.Between(1, 9)},
        {1 + i % 4, channels, cases.Between(1, 5), cases.Between(1, 5)});
  }
  EXPECT_EQ(cases.matches["few_outputs"], 16);
}

TEST(ConvolutionKernels, AgreeOnWinograd) {
  RandomCases cases;
  for (int i = 0; i < 20; ++i) {
    const int64_t channels = cases.Between(8, 40);
    cases.Check({.pads = {cases.Between(0, 2), cases.Between(0, 2),
                          cases.Between(0, 2), cases.Between(0, 2)}},
                {cases.Between(1, 5), channels, cases.Between(3, 14),
                 cases.Between(3, 14)},
                {cases.Between(8, 80), channels, 3, 3});
  }
  EXPECT_EQ(cases.matches["winograd_2x2"], 20);
  EXPECT_EQ(cases.matches["winograd_4x4"], 20);
  EXPECT_TRUE(cases.HasMatchedInF16("winograd_2x2", 20));
  EXPECT_TRUE(cases.HasMatchedInF16("winograd_4x4", 20));
}

TEST(ConvolutionKernels, AgreeOnWinogradWithGroupsDilationAndPlanes) {
  RandomCases cases;
  for (int i = 0; i < 18; ++i) {
    const int64_t dilation = i % 3 == 0 ? 1 : cases.Between(2, 5);
    const int64_t groups = i % 2 == 0 ? cases.Between(2, 3) : 1;
    const int64_t channels = i % 4 < 2 ? 16 : cases.Between(8, 20);
    Convolution op = {.dilations = {dilation},
                      .pads = {cases.Between(dilation - 1, dilation + 1)},
                      .groups = groups};
    Dims input = {cases.Between(1, 3), groups * channels, cases.Between(3, 23),
                  cases.Between(3, 23)};
    Dims filters = {groups * cases.Between(8, 70), channels, 3, 3};
    if (i % 4 == 1) {
      input.insert(input.begin() + 2, 3);
      filters.insert(filters.begin() + 2, cases.Between(1, 3));
      op.strides = {cases.Between(1, 2), 1, 1};
      op.dilations = {1, dilation, dilation};
      op.pads = {1, dilation, dilation};
    }
    cases.Check(op, input, filters);
  }
  cases.Check({.dilations = {3}, .pads = {3}}, {1, 8, 14, 700}, {8, 8, 3, 3});
  EXPECT_EQ(cases.matches["winograd_2x2"], 19);
  EXPECT_EQ(cases.matches["winograd_4x4"], 19);
}

TEST(ConvolutionKernels, AgreeWhereMostTapsLieInThePadding) {
  RandomCases cases;
  for (const int64_t dilation : {5, 12, 36}) {
    cases.Check({.dilations = {dilation}, .pads = {dilation}}, {1, 33, 17, 17},
                {40, 33, 3, 3});
  }
  EXPECT_EQ(cases.matches["direct"], 3);
}

TEST(ConvolutionKernels, AgreeWhereBandsAreCut) {
  RandomCases cases;
  cases.Check({.pads = {1}}, {1, 8, 5, 900}, {8, 8, 3, 3});      // Along rows.
  cases.Check({.pads = {1}}, {1, 8, 70, 60}, {9, 8, 3, 3});      // Across them.
  cases.Check({.pads = {1}}, {1, 600, 4, 4}, {128, 600, 3, 3});  // By channels.
  cases.Check({.strides = {24}}, {1, 3, 48, 72}, {20, 3, 24, 24});
  cases.Check({.strides = {5}}, {1, 1, 9000}, {20, 1, 10});
  cases.Check({.pads = {2}, .groups = 20}, {1, 20, 3000}, {20, 1, 5});
  EXPECT_EQ(cases.matches["direct"], 6);
}

TEST(ConvolutionKernels, DeclineAStrideBeyond32Bits) {
  EXPECT_THAT(CheckKernels(CatalogOf<ConvolutionFamily>().operators[0].kernels,
                           {Convolution{.strides = {(int64_t{1} << 32) + 1}},
                            {RandomTensor(DType::kF32, {1, 4, 5, 5}, 1),
                             RandomTensor(DType::kF32, {8, 4, 3, 3}, 2)},
                            {1}}),
              testing::IsEmpty());
}

// A kernel that takes terms in pairs must not pad an odd run with its
// neighbour.
TEST(ConvolutionKernels, KeepAnInfinityToItsOwnPixel) {
  std::vector<double> x(9 * 3, 1);
  x[8 * 3] = x[2] = INFINITY;  // The first pixel's end, and the third's start.
  EXPECT_THAT(
      CheckKernels(CatalogOf<ConvolutionFamily>().operators[0].kernels,
                   {.op = Convolution{},
                    .inputs = {MakeTensor(DType::kF32, {1, 9, 1, 3}, x),
                               F32({1, 9, 1, 1}, {1, 1, 1, 1, 1, 1, 1, 1, 1})},
                    .constant_inputs = {1},
                    .expected = {F32({1, 1, 1, 3}, {INFINITY, 9, INFINITY})}}),
      Contains("pointwise"));
}

TEST(ConvolutionKernels, PassNanThroughARelu) {
  const Convolution op{
      .epilogue = {.activation = {Activation::Kind::kClamp, 0, INFINITY}}};
  EXPECT_THAT(CheckKernels(CatalogOf<ConvolutionFamily>().operators[0].kernels,
                           {.op = op,
                            .inputs = {F32({1, 1, 1, 3}, {-1, NAN, 2}),
                                       F32({1, 1, 1, 1}, {3})},
                            .constant_inputs = {1},
                            .expected = {F32({1, 1, 1, 3}, {0, NAN, 6})}}),
              Contains("pointwise"));
}

}  // namespace
}  // namespace tarn::test
