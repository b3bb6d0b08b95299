// The subcommands on .tflite files.

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tests/support/testing.h"
#include "tests/tflite/writer.h"
#include "tests/tools/cli/command.h"

namespace tarn::test {
namespace {

constexpr char kColours[] = "tests/tflite/colours.tflite";

TEST(TfliteCommands, RunAPictureWithoutFlags) {
  const std::string converted = Scratch("colours.tarn");
  Tarn({"convert", kColours, "-o", converted, "--pack"});
  for (const std::string& model : {std::string(kColours), converted}) {
    // A grey picture is as red as it is green or blue: 85 steps of 1/256.
    const Outcome outcome = Tarn({"run", model, "-i", kSeven});
    EXPECT_THAT(outcome.out, testing::ContainsRegex("0 +0\\.332031 +red"));
    EXPECT_THAT(
        outcome.err,
        testing::HasSubstr("quantized with scale 0.00787402, zero point 0"));
  }
  const auto output = nlohmann::json::parse(
      Tarn({"run", kColours, "-i", kSeven, "--json"}).out)["outputs"][0];
  EXPECT_NEAR(output["top"][0][0]["score"].get<double>(), 85.0 / 256, 1e-6);
  EXPECT_EQ(output["zero_point"], -128);
}

TEST(TfliteCommands, ShowScalesAndSignatures) {
  EXPECT_THAT(Tarn({"inspect", kColours}).out,
              testing::HasSubstr("i8[?,3], scale 0.00390625, zero point -128"));
  const auto input = nlohmann::json::parse(
      Tarn({"inspect", kColours, "--json", "--signature", "serving_default"})
          .out)["inputs"][0];
  EXPECT_EQ(input["name"], "picture");
  EXPECT_EQ(input["scale"].get<float>(), 1.0F / 127);
  // Its batch is open, and 1 unless something says otherwise.
  Tarn({"bench", kColours, "--runs", "1"});
  Refusal({"convert", kColours, "-o", Scratch("other.tflite")},
          /*exit_code=*/2);
}

TEST(TfliteCommands, OutlineWhatCannotRun) {
  TfliteWriter w;
  const int32_t inner = w.Inner("inner");
  w.Add(tflite::BuiltinOperator::SVDF, {w.Input("x", {2})}, {inner});
  w.Add(tflite::BuiltinOperator::ABS, {inner}, {w.Output("y")});
  const Outcome outcome =
      Spawn({"inspect", Write("svdf.tflite", w.File()), "--json"});
  const auto json = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(json["nodes"].size(), 2);
  EXPECT_EQ(json["nodes"][0]["unsupported"], "the operator is not supported");
}

TEST(TfliteCommands, QuantizeAFloatModel) {
  TfliteWriter w;
  w.Add(tflite::BuiltinOperator::CONV_2D,
        {w.Input("x", {1, 6, 6, 8}),
         w.Constant(RandomTensor(DType::kF32, {16, 3, 2, 8}, 1))},
        {w.Output("y")}, tflite::Conv2DOptionsT{.stride_w = 1, .stride_h = 1});
  for (int i = 0; i < 10; ++i) {
    WriteNpy(absl::StrCat("nhwc/", i, ".npy"),
             RandomTensor(DType::kF32, {1, 6, 6, 8}, i));
  }
  const auto report = nlohmann::json::parse(
      Tarn({"quantize", Write("float.tflite", w.File()), "-i", Scratch("nhwc"),
            "-o", Scratch("int8.tarn"), "--json"})
          .out);
  EXPECT_EQ(report["layers"][0]["form"], "static");
  EXPECT_LT(report["layers"][0]["relative_error"].get<double>(), 0.02);
}

}  // namespace
}  // namespace tarn::test
