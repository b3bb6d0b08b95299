// What a .tflite file is planned as. cases_test.cc checks the answers.

#include <algorithm>

#include "absl/strings/match.h"
#include "api/tarn.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/testing.h"
#include "tests/tflite/cases.h"
#include "tests/tflite/writer.h"

namespace tarn::test {
namespace {

// A block of a segmentation network, with the operators that lie between
// convolutions.
std::string ImageNetwork() {
  using enum tflite::BuiltinOperator;
  TfliteWriter w;
  const auto weights = [&](const Dims& dims) {
    return w.Constant(RandomTensor(DType::kF32, dims, dims[0]));
  };
  const auto ints = [&](const Dims& dims, const std::vector<double>& values) {
    return w.Constant(MakeTensor(DType::kI32, dims, values));
  };
  const auto apply = [&](tflite::BuiltinOperator code, const Indices& inputs,
                         auto... options) {
    const int32_t output = w.Inner("");
    w.Add(code, inputs, {output}, options...);
    return output;
  };
  const tflite::Conv2DOptionsT same = {.stride_w = 1, .stride_h = 1};
  const int32_t x = w.Input("x", {1, 16, 16, 3});
  const int32_t padded =
      apply(PAD, {x, ints({4, 2}, {0, 0, 0, 1, 0, 1, 0, 0})});
  const int32_t stem = apply(
      CONV_2D, {padded, weights({16, 3, 3, 3}), weights({16})},
      tflite::Conv2DOptionsT{
          .padding = tflite::Padding::VALID, .stride_w = 2, .stride_h = 2});
  const int32_t bent = apply(PRELU, {stem, weights({1, 1, 16})});
  const int32_t filtered =
      apply(DEPTHWISE_CONV_2D, {bent, weights({1, 3, 3, 16}), weights({16})},
            tflite::DepthwiseConv2DOptionsT{.stride_w = 1, .stride_h = 1});
  const int32_t mean = apply(MEAN, {filtered, ints({2}, {1, 2})},
                             tflite::ReducerOptionsT{.keep_dims = true});
  const int32_t gated = apply(MUL, {filtered, apply(LOGISTIC, {mean})});
  const int32_t mixed = apply(CONV_2D, {gated, weights({16, 1, 1, 16})}, same);
  const int32_t pooled = apply(
      MAX_POOL_2D, {apply(ADD, {mixed, bent})},
      tflite::Pool2DOptionsT{
          .stride_w = 2, .stride_h = 2, .filter_width = 2, .filter_height = 2});
  const int32_t grown = apply(RESIZE_BILINEAR, {pooled, ints({2}, {8, 8})});
  const int32_t joined = apply(CONCATENATION, {grown, bent},
                               tflite::ConcatenationOptionsT{.axis = -1});
  w.Add(CONV_2D, {joined, weights({24, 3, 3, 32})}, {w.Output("y")}, same);
  return w.File();
}

TEST(TflitePlans, MoveNoImage) {
  const std::string file = ImageNetwork();
  const auto plan = Must(Must(LoadModelFromBuffer(AsBytes(file))).MakePlan());
  EXPECT_EQ(plan->outputs[0].dims, (Dims{1, 8, 8, 24}));
  for (const Step& step : plan->steps) {
    EXPECT_THAT(step.op,
                testing::Not(testing::AnyOf("Copy", "Transpose", "Pad")))
        << step.node;
    EXPECT_NE(step.kernel, "plain") << step.node;
  }
}

TEST(TflitePlans, PackFiltersFromTheFileItself) {
  const std::string file = ImageNetwork();
  const Model model = Must(LoadModelFromBuffer(AsBytes(file)));
  int views = 0;
  for (const Node& node : model.graph().nodes()) {
    if (node.origin.op_type != "CONV_2D" || node.op.name() != "Convolution")
      continue;
    const char* filters = node.inputs[1]->desc.value.value().data<char>();
    views += filters > file.data() && filters < file.data() + file.size();
  }
  EXPECT_EQ(views, 3);
}

TEST(TflitePlans, MultiplyQuantizedTensorsAsIntegers) {
  int checked = 0;
  for (const TfliteCase& test : ReadTfliteCases(kRecordedCases)) {
    if (!testing::Value(
            test.name,
            testing::ContainsRegex(
                "^((DEPTHWISE_|TRANSPOSE_)?CONV(_2D)?|FULLY_CONNECTED|"
                "BATCH_MATMUL)\\.u?int8|^FULLY_CONNECTED\\.float32_dynamic"))) {
      continue;
    }
    const Model model = Must(LoadModelFromBuffer(AsBytes(test.model)));
    // Small weights are widened on loading, before open sizes are known.
    if (absl::StrContains(test.name, "dynamic") &&
        !model.metadata().default_shapes.empty()) {
      continue;
    }
    const auto plan = Must(model.MakePlan(BindingsOf(model, test)));
    EXPECT_TRUE(std::ranges::any_of(plan->steps, [](const Step& step) {
      return absl::StartsWith(step.kernel, "byte_");
    })) << test.name;
    ++checked;
  }
  EXPECT_GE(checked, 20);
}

}  // namespace
}  // namespace tarn::test
