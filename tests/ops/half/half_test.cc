// Plans of half precision. x86-64 imitates the arithmetic that it lacks.

#include <bit>
#include <cfloat>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "engine/compiler/model.h"
#include "ops/builtin.h"
#include "ops/simd/math/f16_rows.h"
#include "tests/support/graph_check.h"
#include "tests/support/rewrite_measure.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

Graph Parsed(absl::string_view text) {
  return Must(ParseGraph(text, BuiltinCatalog()));
}

std::shared_ptr<const Plan> PlanInHalf(absl::string_view text,
                                       HalfMath half = HalfMath::kF16,
                                       Bindings bindings = {}) {
  Target target = Target::Host();
  target.caches = kSmallestCaches;
  target.half = half;
  bindings.precision = Precision::kHalf;
  return Must(Must(Model::Create(Parsed(text), BuiltinCatalog()))
                  .MakePlan(bindings, {.target = target}));
}

// Each step's operator and the type that it gives.
std::string Steps(const Plan& plan) {
  std::vector<std::string> steps;
  for (const Step& step : plan.steps) {
    if (step.op != "Copy")
      steps.push_back(absl::StrCat(step.op, " ", Name(step.outputs[0].dtype)));
  }
  return absl::StrJoin(steps, ", ");
}

// Also holds the results to those of the graph as written, in f64 sums, and the
// rewrites to their measure. An f16 has eleven bits, so a few layers leave two
// digits.
std::string CheckedSteps(absl::string_view text) {
  Graph graph = Parsed(text);
  const std::vector<Tensor> inputs = RandomInputs(graph);
  const std::vector<Tensor> expected = Must(RunEagerly(graph, inputs));
  ApplyMeasured(BuiltinCatalog(), Stage::kSchedule, graph, HalfMath::kF16);
  const auto plan = PlanInHalf(text);
  if (HostRuns(HalfMath::kF16)) {
    const std::vector<Tensor> actual = RunChecked(plan, inputs);
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_TRUE(Close(actual[i], expected[i], 1e-2)) << text;
  }
  return Steps(*plan);
}

// `lines` make y of a convolution's result, c.
std::string AfterConvolution(absl::string_view lines) {
  return CheckedSteps(absl::StrCat(R"(
      input x: f32[1,12,9,9]
      const w: f32[20,12,1,1]
      c = Convolution(x, w)
      output c
      )",
                                   lines, "\noutput y"))
      .substr(std::string("Cast f16, HalfConvolution f16, Cast f32, ").size());
}

constexpr char kTwoLayers[] = R"(
    input x: f32[1,12,9,9]
    const a: f32[20,12,3,3]
    const b: f32[7,20,1,1]
    p = Convolution{activation=hard_swish}(x, a)
    y = Convolution(p, b)
    output y)";

TEST(HalfPlans, CastOnlyAtTheirEnds) {
  EXPECT_EQ(CheckedSteps(kTwoLayers),
            "Cast f16, HalfConvolution f16, HalfConvolution f16, Cast f32");
}

TEST(Bf16Plans, RoundOnlyTheFactorsOfProducts) {
  constexpr char kText[] = R"(
      input x: f32[7,301]
      const w: f32[301,70]
      const b: f32[70]
      y = MatMul{bias=true}(x, w, b)
      output y)";
  const Target zen = {.isa = Isa::kAvx512, .half = HalfMath::kBf16};
  const Graph graph = Parsed(kText);
  const Model model = Must(Model::Create(Parsed(kText), BuiltinCatalog()));
  EXPECT_EQ(Must(model.MakePlan({}, {.target = zen}))->steps[0].kernel,
            "fully_connected");
  const auto plan =
      Must(model.MakePlan({.precision = Precision::kHalf}, {.target = zen}));
  EXPECT_EQ(Steps(*plan), "MatMul f32");
  EXPECT_EQ(plan->steps[0].kernel, "fully_connected_bf16");
  if (!HostRuns(HalfMath::kBf16)) GTEST_SKIP() << "this core has no AVX-512";

  const std::vector<Tensor> inputs = RandomInputs(graph);
  const Vars& operands = graph.outputs()[0].var->producer->inputs;
  const std::vector<double> x = Elements(inputs[0]);
  const std::vector<double> w = Elements(*operands[1]->desc.value);
  const auto rounded = [](double value) -> double {
    return static_cast<float>(BFloat16(static_cast<float>(value)));
  };
  std::vector<double> expected;
  for (int i = 0; i < 7 * 70; ++i) {
    double sum = operands[2]->desc.value->DoubleAt(i % 70);
    for (int k = 0; k < 301; ++k)
      sum += rounded(x[i / 70 * 301 + k]) * rounded(w[k * 70 + i % 70]);
    expected.push_back(sum);
  }
  EXPECT_TRUE(Close(RunChecked(plan, inputs)[0],
                    MakeTensor(DType::kF32, {7, 70}, expected), 1e-5));
}

TEST(Bf16Plans, RoundTiesToEvenAndKeepNan) {
  if (!HostRuns(HalfMath::kBf16)) GTEST_SKIP() << "this core has no AVX-512";
  const auto plan = PlanInHalf(R"(
      input x: f32[5,1]
      const w: f32[1,1] = [1]
      y = MatMul(x, w)
      output y)",
                               HalfMath::kBf16);
  // Rounding this NaN's bits as a number's would give an infinity.
  const auto nan = std::bit_cast<float>(0x7F800001);
  const Tensor x =
      Must(Tensor::Of<float>({5, 1}, {257, 259, 257.5F, FLT_MAX, nan}));
  EXPECT_THAT(Elements(RunChecked(plan, {x})[0]),
              ElementsAre(256, 260, 258, INFINITY, testing::IsNan()));
}

TEST(HalfPlans, NeedTheProcessorAndTheCallersWord) {
  constexpr char kInF32[] = "Convolution f32, Convolution f32";
  EXPECT_EQ(Steps(*PlanInHalf(kTwoLayers, HalfMath::kNone)), kInF32);
  const Model model = Must(Model::Create(Parsed(kTwoLayers), BuiltinCatalog()));
  EXPECT_EQ(
      Steps(*Must(model.MakePlan(
          {}, {.target = {{.isa = Isa::kNeon, .half = HalfMath::kF16}}}))),
      kInF32);
}

TEST(HalfPlans, KeepASqueezeAndExcitationInF16) {
  EXPECT_EQ(CheckedSteps(R"(
      input x: f32[2,12,9,9]
      const a: f32[20,12,1,1]
      const b: f32[20,20,1,1]
      p = Convolution(x, a)
      mean = Pooling{mode=average_exclude_pad, window=[9,9]}(p)
      gate = Convolution{activation=sigmoid}(mean, b)
      gated = Elemwise{mode=mul}(p, gate)
      small = Pooling{window=[3,3], strides=[2,2]}(gated)
      y = Concat{axis=1}(small, small)
      output y)"),
            "Cast f16, HalfConvolution f16, Pooling f16, HalfConvolution f16, "
            "Elemwise f16, Pooling f16, Concat f16, Cast f32");
}

TEST(HalfPlans, FormChains) {
  const std::string text = R"(
      input x: f32[1,5,40,37]
      const expand: f32[45,5,1,1]
      const filter: f32[45,1,3,3]
      const project: f32[5,45,1,1]
      wide = Convolution{activation=silu}(x, expand)
      mixed = Convolution{groups=45, pads=[1]}(wide, filter)
      pooled = Pooling{window=[2,2], strides=[1,1]}(mixed)
      y = Convolution(pooled, project)
      output y)";
  EXPECT_EQ(CheckedSteps(text), "Cast f16, Chain f16, Cast f32");
}

TEST(HalfPlans, LeaveInF32WhatMayOverflow) {
  EXPECT_EQ(AfterConvolution("y = Softmax{axis=1}(c)"), "Softmax f32");
  EXPECT_EQ(AfterConvolution("y = Elemwise{mode=mul}(c, c)"), "Elemwise f32");
  EXPECT_EQ(AfterConvolution("y = Elemwise{mode=exp}(c)"), "Elemwise f32");
  EXPECT_EQ(AfterConvolution("r = Elemwise{mode=relu}(c)\n"
                             "y = Elemwise{mode=mul}(c, r)"),
            "FusedElemwise f32");
  for (const char* number : {"-1e9", "1e-9"}) {
    EXPECT_EQ(
        AfterConvolution(absl::Substitute(
            "const k: f32[] = [$0]\ny = Elemwise{mode=add}(c, k)", number)),
        "Elemwise f32");
  }
  EXPECT_EQ(AfterConvolution("y = Elemwise{mode=clamp, alpha=1e-9, beta=9}(c)"),
            "Elemwise f32");
}

TEST(HalfPlans, LeaveInF32AProductWhoseConstantsDoNotFit) {
  const auto steps = [](const char* weight, const char* bias, const char* low,
                        const char* high) {
    return CheckedSteps(absl::Substitute(R"(
        input x: f32[3,2]
        const w: f32[2,2] = [$0,$0,0,$0]
        const b: f32[2] = [$1,$1]
        p = MatMul{bias=true, activation=clamp, alpha=$2, beta=$3}(x, w, b)
        y = Elemwise{mode=abs}(p)
        output y)",
                                         weight, bias, low, high));
  };
  constexpr char kInF32[] = "MatMul f32, Elemwise f32";
  EXPECT_THAT(steps("2", "1", "0", "6"), HasSubstr("HalfMatMul"));
  EXPECT_EQ(steps("1e5", "1", "0", "6"), kInF32);
  EXPECT_EQ(steps("1e-8", "1", "0", "6"), kInF32);
  EXPECT_EQ(steps("2", "1e-9", "0", "6"), kInF32);
  EXPECT_EQ(steps("2", "1", "1e-10", "6"), kInF32);
  EXPECT_EQ(steps("2", "1", "0", "1e6"), kInF32);
}

TEST(HalfPlans, LeaveInF32ALongDepthwiseSum) {
  EXPECT_EQ(AfterConvolution(R"(
      const long: f32[20,1,17,17]
      y = Convolution{groups=20, pads=[8]}(c, long))"),
            "Convolution f32");
}

TEST(HalfPlans, CastNothingForADepthwiseConvolutionAlone) {
  EXPECT_EQ(CheckedSteps(R"(
      input x: f32[1,8,9,9]
      const w: f32[8,1,3,3]
      y = Convolution{groups=8}(x, w)
      output y)"),
            "Convolution f32");
}

TEST(HalfPlans, LeaveASmallHeadInF32) {
  for (const char* dims : {"[1,20,1,1]", "[30,20,9,9]"}) {
    EXPECT_EQ(AfterConvolution(absl::Substitute(
                  "const head: f32$0\ny = Convolution(c, head)", dims)),
              "Convolution f32");
  }
}

TEST(HalfPlans, KeepTheModelsOwnWidening) {
  EXPECT_EQ(CheckedSteps(R"(
      input x: f16[2,8]
      const k: f32[] = [100]
      wide = Cast{to=f32}(x)
      y = Elemwise{mode=mul}(wide, k)
      output y)"),
            "Cast f32, Elemwise f32");
}

TEST(HalfPlans, GiveScoresInF32) {
  constexpr char kLayers[] = R"(
      input x: f32[1,24]
      const a: f32[24,16]
      const b: f32[16,5]
      p = MatMul{activation=tanh}(x, a)
      scores = MatMul(p, b)
      )";
  EXPECT_EQ(CheckedSteps(absl::StrCat(kLayers, "output scores")),
            "Cast f16, HalfMatMul f16, Cast f32, MatMul f32");
  EXPECT_THAT(CheckedSteps(absl::StrCat(
                  kLayers, "y = Softmax{axis=1}(scores)\noutput y")),
              HasSubstr("Cast f32, MatMul f32"));
}

TEST(HalfPlans, KeepAStreamOfResidualsInF32) {
  EXPECT_EQ(CheckedSteps(R"(
      input x: f32[5,24]
      const w: f32[24,24]
      p = MatMul(x, w)
      y = Elemwise{mode=add}(p, x)
      output y)"),
            "Cast f16, HalfMatMul f16, Cast f32, Elemwise f32");
}

TEST(HalfPlans, TakeSizesThatVary) {
  const auto plan = PlanInHalf(R"(
      input x: f32[1,12,length]
      const a: f32[20,12,3]
      y = Convolution(x, a)
      output y)",
                               HalfMath::kF16, {.max_dims = {{"length", 50}}});
  EXPECT_EQ(Steps(*plan), "Cast f16, HalfConvolution f16, Cast f32");
}

class HalfArithmetic : public testing::Test {
 protected:
  void SetUp() override {
    if (!HostRuns(HalfMath::kF16)) GTEST_SKIP() << "this core has no f16";
  }

  // The sum of `terms`, as a product with ones.
  static std::vector<double> Sum(const std::vector<double>& terms) {
    const auto count = std::ssize(terms);
    const auto plan = PlanInHalf(absl::Substitute(
        "input x: f32[1,$0]\nconst w: f32[$0,1] = [$1]\n"
        "p = MatMul(x, w)\ny = Elemwise{mode=abs}(p)\noutput y",
        count, absl::StrJoin(std::vector<int>(count, 1), ",")));
    return Elements(RunChecked(plan, {F32({1, count}, terms)})[0]);
  }
};

// Past 2048, f16 counts in twos, and a tie goes to the even neighbour.
TEST_F(HalfArithmetic, RoundsEachStepAsIeeeDoes) {
  EXPECT_THAT(Sum({2048, 1, 1}), ElementsAre(2048));
  EXPECT_THAT(Sum({1, 1, 2048}), ElementsAre(2050));
  EXPECT_THAT(Sum({2050, 1}), ElementsAre(2052));
  EXPECT_THAT(Sum({60000, 60000}), ElementsAre(INFINITY));
  EXPECT_THAT(Sum({0x1p-24, 0x1p-24}), ElementsAre(0x1p-23));
}

// One sum after another would stop at 2048.
TEST_F(HalfArithmetic, SumsALongProductInParts) {
  EXPECT_THAT(Sum(std::vector<double>(8192, 1)), ElementsAre(8192));
}

TEST_F(HalfArithmetic, GivesSiluOfEveryNumber) {
  std::vector<Float16> values(1 << 16);
  for (int i = 0; i < 1 << 16; ++i) values[i].bits = i;
  std::vector<Float16> results = values;
  simd::ActivateF16({Activation::Kind::kSilu}, nullptr, results.data(), 0, 1,
                    std::ssize(results));
  for (int i = 0; i < 1 << 16; ++i) {
    const double x = static_cast<float>(values[i]);
    const double actual = static_cast<float>(results[i]);
    const double expected = x / (1 + std::exp(-x));
    if (!std::isfinite(expected)) {
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(actual) : actual == x) << x;
      continue;
    }
    // Three steps of an f16, and the tail below -10.7 is 0.
    ASSERT_NEAR(actual, expected,
                std::abs(expected) * 3 / 1024 + (x < -10 ? 2.5e-4 : 0x1p-24))
        << x;
  }
}

TEST_F(HalfArithmetic, AveragesInF32) {
  const auto plan = PlanInHalf(R"(
      input x: f32[1,1,64,64]
      const w: f32[9,1,1,1] = [1,1,1,1,1,1,1,1,1]
      p = Convolution(x, w)
      y = Pooling{mode=average, window=[64,64]}(p)
      output y)");
  EXPECT_THAT(Steps(*plan), HasSubstr("Pooling f16"));
  const Tensor large = F32({1, 1, 64, 64}, std::vector<double>(4096, 1000));
  EXPECT_THAT(Elements(RunChecked(plan, {large})[0]), Each(1000));
}

TEST_F(HalfArithmetic, PassesNanThroughAReluAndAMaximum) {
  const auto plan = PlanInHalf(R"(
      input x: f32[1,1,2,4]
      const w: f32[2,1,1,1] = [1,1]
      p = Convolution(x, w)
      q = Elemwise{mode=relu}(p)
      y = Pooling{window=[2,2], strides=[2,2]}(q)
      output y)");
  EXPECT_THAT(KernelNames(*plan), HasSubstr("pool_bytes"));
  EXPECT_TRUE(Identical(
      RunChecked(plan, {F32({1, 1, 2, 4}, {1, NAN, -2, -3, 5, 6, -1, -7})})[0],
      F32({1, 2, 1, 2}, {NAN, 0, NAN, 0})));
}

}  // namespace
}  // namespace tarn::test
