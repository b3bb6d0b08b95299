// Small models that ask for much: for loops over nothing, for addresses that
// overflow, or for work that no limit counts. Each must give the right answer
// at once, or be refused. An overflow shows only under --config=asan.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "api/tarn.h"
#include "engine/graph/eager.h"
#include "ops/builtin.h"
#include "ops/resampling/roi_align.h"
#include "tests/format/saved_models.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kFar = int64_t{1} << 60;

std::vector<double> Result(absl::string_view text, const Tensor& input) {
  return Elements(Answer(ModelOf(text), {input}).front());
}

absl::StatusOr<std::shared_ptr<const Plan>> PlanWithin(absl::string_view text,
                                                       const Limits& limits) {
  const std::string bytes = Must(SerializeModel(ModelOf(text)));
  TARN_ASSIGN_OR_RETURN(const Model model,
                        LoadBytes(bytes, {.limits = limits}));
  return model.MakePlan();
}

TEST(EmptyTensors, AConvolutionOfNoChannelsSkipsItsWindow) {
  EXPECT_THAT(Result(R"(
    input x: f32[1,0,100000000,100000000]
    const w: f32[2,0,100000000,100000000]
    const bias: f32[2] = [5,7]
    y = Convolution{bias=true}(x, w, bias)
    output y)",
                     F32({1, 0, 100000000, 100000000}, {})),
              ElementsAre(5, 7));
}

TEST(FarWindows, OfAConvolution) {
  std::vector<double> pixels(16, 1);
  pixels.resize(32, 2);
  const auto convolve = [&](const std::string& parameters) {
    return Result(absl::Substitute(R"(
      input x: f32[1,16,2,1]
      const w: f32[1,16,1,1] = [1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]
      y = Convolution{$0}(x, w)
      output y)",
                                   parameters),
                  F32({1, 16, 2, 1}, pixels));
  };
  EXPECT_THAT(convolve(absl::Substitute("strides=[$0]", kFar)),
              ElementsAre(24));
  EXPECT_THAT(
      convolve(absl::Substitute("dilations=[$0], pads=[1,0,0,0]", kFar)),
      ElementsAre(0, 24, 24));
  EXPECT_THAT(convolve(absl::Substitute("strides=[$0], pads=[0,$0,0,0]", kFar)),
              ElementsAre(0, 24));
}

TEST(FarWindows, ThatStartFarOutsideAndEndInside) {
  EXPECT_THAT(Result(absl::Substitute(R"(
    input x: f32[1,1,2]
    const w: f32[1,1,2] = [5,7]
    y = Convolution{dilations=[$0], pads=[$0,0]}(x, w)
    output y)",
                                      kFar),
                     F32({1, 1, 2}, {1, 2})),
              ElementsAre(7, 14));
}

TEST(FarWindows, OfAPool) {
  EXPECT_THAT(Result(absl::Substitute(R"(
    input x: f32[1,1,1,8]
    y = Pooling{window=[1,2], dilations=[$0,1]}(x)
    output y)",
                                      4 * kFar),
                     F32({1, 1, 1, 8}, {1, 2, 4, 3, 5, 6, 8, 7})),
              ElementsAre(2, 4, 6, 8));
}

TEST(FarWindows, StayOutOfAChain) {
  for (const char* layer : {"Pooling{window=[2], strides=[$0]}(wide)",
                            "Convolution{strides=[$0]}(wide, narrow)"}) {
    const auto plan = CheckPlan(
        absl::StrCat(R"(
      input x: f32[1,1,256,256]
      const w: f32[32,1,1,1]
      const narrow: f32[2,32,1,1]
      wide = Convolution(x, w)
      y = )",
                     absl::StrReplaceAll(layer, {{"$0", absl::StrCat(kFar)}}),
                     "\noutput y"),
        BuiltinCatalog());
    EXPECT_THAT(KernelNames(*plan), Not(HasSubstr("band_by_band")));
  }
}

// Each bin is 1000 pixels wide, and has a million samples.
TEST(RoiAlign, SkipsTheSamplesOutsideTheImage) {
  constexpr int64_t kBins = 400;
  constexpr double kSide = 1000 * kBins;
  const std::vector<Tensor> inputs = {
      F32({1, 1, 2, 2}, {3, 3, 3, 3}),
      F32({1, 4}, {-9.5, -9.5, kSide - 9.5, kSide - 9.5}), I64({0})};
  for (const auto mode : {RoiAlign::Mode::kAverage, RoiAlign::Mode::kMax}) {
    std::vector<double> bins =
        Elements(Must(ApplyHook(RoiAlign{mode, kBins, kBins}, inputs)).front());
    // Three samples along each side, at -0.5, 0.5 and 1.5, see the image.
    EXPECT_FLOAT_EQ(bins[0], mode == RoiAlign::Mode::kMax ? 3 : 3 * 9 / 1e6);
    bins.erase(bins.begin());
    EXPECT_THAT(bins, Each(0));
  }
}

// Each has small outputs, or few of them, and takes over a million operations.
constexpr absl::string_view kHiddenWork[] = {
    R"(input x: f32[1,2000]
       y = LocalResponseNorm{size=2000}(x))",
    R"(input x: f32[1,1,4,4]
       input boxes: f32[1,4]
       input items: i64[1]
       y = RoiAlign{samples=1000}(x, boxes, items))",
    R"(input x: f32[1,1,2]
       input w: f32[1,1,1000]
       y = TransposedConvolution{strides=[5000]}(x, w))",
    R"(input x: f32[2000,1]
       const sizes: i64[2] = [100,2000]
       y = Resize{interpolation=linear, antialias=true}(x, sizes))",
    R"(input x: f32[2000000]
       y = ArgReduce(x))",
};

TEST(Work, IsCountedWhereverItHides) {
  for (const absl::string_view graph : kHiddenWork) {
    const std::string text = absl::StrCat(graph, "\noutput y");
    EXPECT_TRUE(Succeeds(PlanWithin(text, {}).status())) << text;
    EXPECT_TRUE(Fails(PlanWithin(text, {.max_plan_flops = 1'000'000}),
                      "max_plan_flops"))
        << text;
  }
}

TEST(Folding, CountsTheScratch) {
  constexpr absl::string_view kText = R"(
    const x: f32[10000]
    const k: i64[1] = [1]
    y, where = TopK(x, k)
    output y)";
  const auto sorts = [&](const Limits& limits) {
    const auto plan = Must(PlanWithin(kText, limits));
    return plan->steps.front().op == "TopK";
  };
  EXPECT_FALSE(sorts({}));
  EXPECT_TRUE(sorts({.max_folded_bytes = 100'000}));
}

TEST(Tensors, CountTowardTheLimitOnNodes) {
  std::string text = "input x: f32[100]\ny";
  for (int i = 1; i < 100; ++i) absl::StrAppend(&text, ", y", i);
  text += " = Split{parts=100}(x)\noutput y";
  EXPECT_TRUE(Succeeds(PlanWithin(text, {.max_nodes = 25}).status()));
  EXPECT_TRUE(Fails(PlanWithin(text, {.max_nodes = 24}),
                    "more than 4 tensors for each of 24 nodes"));
}

}  // namespace
}  // namespace tarn::test
