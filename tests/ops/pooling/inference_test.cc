// What the pools' inference knows, waits for and refuses, without any data.

#include <string>
#include <vector>

#include "engine/graph/builder.h"
#include "ops/pooling/backward.h"
#include "ops/pooling/max_unpool.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using Mode = Pooling::Mode;
using Rule = AdaptivePooling::Rule;

TensorDesc Floats(const Dims& dims) { return {DType::kF32, dims}; }

// The outputs, followed by "?" unless they are validated; or the error.
std::string Infer(const Op& op, const std::vector<TensorDesc>& inputs) {
  const absl::StatusOr<Inferred> inferred = op.InferOutputAttrsFallible(inputs);
  if (!inferred.ok()) return std::string(inferred.status().message());
  std::string text;
  for (const TensorDesc& output : inferred->outputs) {
    text += ToString(output, {"n"});
  }
  return inferred->validated ? text : text + "?";
}

using testing::HasSubstr;

TEST(PoolingInference, HugeShapesNeedNoData) {
  const TensorDesc x = Floats({1, 64, 100000, 100000});
  EXPECT_EQ(Infer(Pooling{.window = {3},
                          .strides = {2},
                          .indices = PoolIndices::kPlane},
                  {x}),
            "f32[1,64,49999,49999]i64[1,64,49999,49999]");
  EXPECT_EQ(
      Infer(AdaptivePooling{.rule = Rule::kExact, .output_size = {70000, -1}},
            {x}),
      "f32[1,64,70000,100000]");
}

TEST(PoolingInference, KeepsWhatIsKnown) {
  const Pooling op = {.window = {2}, .format = PoolFormat::kChannelsLast};
  EXPECT_EQ(Infer(op, {Floats({NamedDim(0), 8, kOpenDim, 3})}),
            "f32[n,4,?,3]?");
  EXPECT_EQ(Infer(op, {TensorDesc{DType::kU8}}), "u8[*]?");
  EXPECT_EQ(Infer(AdaptivePooling{.output_size = {7}},
                  {Floats({NamedDim(0), 3, kOpenDim, 9})}),
            "f32[n,3,7,7]?");
}

TEST(PoolingInference, WaitsForTheAdaptiveSize) {
  const std::vector<TensorDesc> inputs = {Floats({2, 3, 8, 8}),
                                          {DType::kI32, Dims{2}}};
  EXPECT_EQ(Infer(AdaptivePooling{}, inputs), "f32[2,3,?,?]?");
  EXPECT_THAT(
      Must(AdaptivePooling{}.InferOutputAttrsFallible(inputs)).wanted_values,
      testing::ElementsAre(1));
}

TEST(PoolingInference, TheSizeAttributeBecomesAConstantInput) {
  Graph graph;
  GraphBuilder builder(graph);
  const Var* y = builder.Apply(AdaptivePooling{.output_size = {2, 3}},
                               {builder.Input("x", Floats({1, 1, 8, 8}))});
  ASSERT_TRUE(Succeeds(builder.status()));
  EXPECT_TRUE(ProducedBy<AdaptivePooling>(y)->output_size.empty());
  EXPECT_TRUE(Close(*y->producer->inputs.at(1)->desc.value, I64({2, 3})));
}

TEST(PoolingInference, AWindowThatDoesNotFitIsExplained) {
  EXPECT_EQ(Infer(Pooling{.window = {7}}, {Floats({1, 256, 5, 5})}),
            "window 7x7 does not fit input [1,256,5,5] with pads 0; the output "
            "would be [1,256,0,0]. Is the input smaller than the model was "
            "made for?");
  // Rounding toward zero would make this one fit.
  EXPECT_THAT(
      Infer(Pooling{.window = {6}, .strides = {2}}, {Floats({1, 5, 5})}),
      HasSubstr("does not fit"));
}

TEST(PoolingInference, RefusesBadParameters) {
  const struct {
    Pooling op;
    const char* message;
  } cases[] = {
      {{}, "the window has no size"},
      {{.window = {0}}, "the window must be at least 1"},
      {{.window = {kOpenDim}}, "the window must be at least 1"},
      {{.window = {2, 2, 2}}, "one for each of 2 spatial axes"},
      {{.window = {2}, .strides = {0}}, "strides must be at least 1"},
      {{.window = {2}, .dilations = {0}}, "dilations must be at least 1"},
      {{.window = {2}, .pads = {-1}}, "pads must be at least 0"},
      {{.window = {2}, .pads = {1}, .padding = Padding::kValid}, "contradict"},
      {{.window = {INT64_MAX}, .dilations = {3}}, "too large"},
      {{.window = {2}, .pads = {INT64_MAX}}, "too large"},
      {{.mode = Mode::kAverage, .window = {2}, .divisor_override = 0},
       "may not be 0"},
      {{.window = {2}, .divisor_override = 3}, "only an average"},
      {{.window = {2}, .zero_point = 1}, "zero point of f32 must be 0"},
      {{.mode = Mode::kLp, .window = {2}, .p = 0}, "p must be positive"},
      {{.window = {2}, .spatial_rank = 4}, "1, 2 or 3 spatial axes"},
      {{.window = {2}, .spatial_rank = 1}, "takes rank 3, or 2"},
      {{.mode = Mode::kAverage, .window = {2}, .indices = PoolIndices::kPlane},
       "only a max pool"},
  };
  for (const auto& [op, message] : cases) {
    EXPECT_THAT(Infer(op, {Floats({1, 3, 8, 8})}), HasSubstr(message));
  }
  EXPECT_THAT(
      Infer(Pooling{.window = {1}, .pads = {1}}, {Floats({1, 3, 0, 8})}),
      HasSubstr("may not be empty"));
  EXPECT_THAT(Infer(Pooling{.window = {1}}, {{DType::kI32, Dims{1, 3, 8, 8}}}),
              HasSubstr("not i32"));
}

TEST(PoolingInference, StrictAddsPyTorchsRefusals) {
  const auto expect = [](Pooling op, const Dims& dims, const char* message) {
    EXPECT_THAT(Infer(op, {Floats(dims)}), testing::StartsWith("f32["));
    op.strict = true;
    EXPECT_THAT(Infer(op, {Floats(dims)}), HasSubstr(message));
  };
  expect({.window = {3}, .pads = {2}}, {1, 3, 8, 8}, "at most half");
  expect({.window = {3}}, {1, 0, 8, 8}, "needs channels");
  expect(
      {.mode = Mode::kAverage, .window = {3}, .pads = {1}, .spatial_rank = 3},
      {1, 1, 2, 8, 8}, "unpadded");
}

TEST(PoolingInference, RefusesBadAdaptiveSizes) {
  const TensorDesc x = Floats({1, 3, 8, 8});
  EXPECT_THAT(Infer(AdaptivePooling{.output_size = {0}}, {x}),
              HasSubstr("from 1 to"));
  EXPECT_THAT(Infer(AdaptivePooling{.output_size = {9}}, {x}),
              HasSubstr("from 1 to"));
  EXPECT_THAT(Infer(AdaptivePooling{.output_size = {-2}}, {x}),
              HasSubstr("negative"));
  EXPECT_THAT(Infer(AdaptivePooling{.output_size = {1, 2, 3}}, {x}),
              HasSubstr("one value"));
  EXPECT_THAT(Infer(AdaptivePooling{}, {x}), HasSubstr("neither"));
  EXPECT_THAT(Infer(AdaptivePooling{}, {x, Floats({2})}),
              HasSubstr("i32 or i64"));
  EXPECT_THAT(Infer(AdaptivePooling{},
                    {x, TensorDesc::Of(MakeTensor(DType::kI64, {}, {2}))}),
              HasSubstr("rank 1"));
}

TEST(PoolingInference, BackwardChecksAgainstTheForwardShape) {
  const TensorDesc x = Floats({1, 3, 8, 8});
  const TensorDesc dy = Floats({1, 3, 4, 4});
  PoolingBackward op = {{.window = {2}}};
  EXPECT_EQ(Infer(op, {x, dy}), "f32[1,3,8,8]");
  EXPECT_THAT(Infer(op, {x, x}),
              HasSubstr("the gradient must have shape [1,3,4,4]"));
  op.forward.indices = PoolIndices::kPlane;
  EXPECT_THAT(Infer(op, {x, dy, {DType::kI64, x.shape}}),
              HasSubstr("the indices must have shape [1,3,4,4]"));
  EXPECT_THAT(Infer(AdaptivePoolingBackward{}, {x, Floats({1, 2, 4, 4})}),
              HasSubstr("the gradient must have shape [1,3,4,4]"));
}

TEST(PoolingInference, MaxUnpoolWaitsForItsShape) {
  const std::vector<TensorDesc> inputs = {
      Floats({1, 3, 4}), {DType::kI64, Dims{1, 3, 4}}, {DType::kI64, Dims{3}}};
  EXPECT_EQ(Infer(MaxUnpool{.window = {2}, .has_output_shape = true}, inputs),
            "f32[1,3,?]?");
}

}  // namespace
}  // namespace tarn::test
