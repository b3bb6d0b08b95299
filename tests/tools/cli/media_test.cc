// Pictures and sounds that go into and out of models, and results of any size.

#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"
#include "tests/tools/cli/command.h"
#include "tools/files/wav.h"

namespace tarn::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

std::string Mirror(const std::string& name, DimsView dims) {
  return Write(name, ModelOf(GraphOf({Input("x", dims)},
                                     {NodeOf("y = Identity x")}, "y"))
                         .SerializeAsString());
}

// 8 by 4 pixels, all of the colour (255, 102, 0).
std::string OrangePicture() {
  std::vector<double> planes(32, 1);
  planes.resize(64, 0.4);
  planes.resize(96, 0);
  const std::string path = Scratch("orange.png");
  Tarn({"run", Mirror("wide.onnx", {1, 3, 4, 8}), "-i",
        WriteNpy("orange.npy", F32({1, 3, 4, 8}, planes)), "-o", path});
  return path;
}

// The first column of each plane.
std::vector<double> Columns(const std::string& path) {
  const std::vector<double> all = Elements(ReadNpy(path));
  std::vector<double> columns;
  for (size_t i = 0; i < all.size(); i += 4) columns.push_back(all[i]);
  return columns;
}

TEST(PictureFlags, LetterboxBgrAndRangeHoldInAFileToo) {
  const std::string model = Mirror("square.onnx", {1, 3, 4, 4});
  const std::string stored = Scratch("square.tarn");
  const std::string out = Scratch("boxed.npy");
  Tarn({"convert", model, "-o", stored, "--fit", "letterbox", "--bgr",
        "--range", "255"});
  for (Arguments command :
       {Arguments{"run", stored},
        {"run", model, "--fit", "letterbox", "--bgr", "--range", "255"}}) {
    command.insert(command.end(), {"-i", OrangePicture(), "-o", out, "--json"});
    const auto picture =
        nlohmann::json::parse(Tarn(command).out)["pictures"][0];
    EXPECT_THAT(Columns(out),
                Pointwise(DoubleNear(1e-4), {114, 0, 0, 114, 114, 102, 102, 114,
                                             114, 255, 255, 114}));
    EXPECT_EQ(picture["scale"], nlohmann::json({2, 2}));
    EXPECT_EQ(picture["offset"], nlohmann::json({0, -2}));
  }
}

TEST(PictureFlags, StretchAndCropMapBackToThePicture) {
  const auto mapping = [](const std::string& fit) {
    const auto picture = nlohmann::json::parse(
        Tarn({"run", Mirror("square.onnx", {1, 3, 4, 4}), "-i", OrangePicture(),
              "--fit", fit, "--json"})
            .out)["pictures"][0];
    return std::vector<double>{picture["scale"][0], picture["scale"][1],
                               picture["offset"][0], picture["offset"][1]};
  };
  EXPECT_THAT(mapping("stretch"), ElementsAre(2, 1, 0, 0));
  EXPECT_THAT(mapping("crop"), ElementsAre(1, 1, 2, 0));
}

TEST(OutputFiles, MustSuitTheTensor) {
  const Arguments run = {
      "run",
      Mirror("cube.onnx", {5, 6, 7}),
      "-i",
      WriteNpy("cube.npy", RandomTensor(DType::kF32, {5, 6, 7}, 0)),
      "--sample-rate",
      "8000",
      "-o"};
  for (const char* name : {"cube.png", "cube.wav"}) {
    Arguments command = run;
    command.push_back(Scratch(name));
    EXPECT_THAT(Refusal(command), HasSubstr("not [5,6,7]"));
  }
}

TEST(Sounds, GoOutAndComeInAgain) {
  const std::string model = Mirror("sound.onnx", {1, kOpenDim});
  const std::string samples =
      WriteNpy("samples.npy", F32({1, 4}, {0, 0.5, -0.25, 3}));
  const std::string sound = Scratch("sound.wav");
  EXPECT_THAT(Refusal({"run", model, "-i", samples, "-o", sound}),
              HasSubstr("--sample-rate"));
  Tarn({"run", model, "-i", samples, "-o", sound, "--sample-rate", "8000"});
  Tarn({"run", model, "-i", sound, "-o", Scratch("heard.npy")});
  EXPECT_THAT(Elements(ReadNpy(Scratch("heard.npy"))),
              Pointwise(DoubleNear(1e-4), {0.0, 0.5, -0.25, 1.0}));
}

TEST(Sounds, AreResampledToTheModelsRate) {
  std::vector<double> tone(4800);
  for (size_t i = 0; i < tone.size(); ++i)
    tone[i] = std::sin(static_cast<double>(i) * std::numbers::pi / 240) / 2;
  const Sound sound =
      Must(DecodeWav(Must(EncodeWav(F32({4800}, tone), 48000)), 16000));
  ASSERT_NEAR(sound.samples.size(), 1600, 1);
  // The filter delays it by a sample or two.
  for (size_t i = 20; i < 1590; ++i)
    ASSERT_NEAR(sound.samples[i], tone[3 * i], 0.05) << i;
  EXPECT_FALSE(DecodeWav("RIFF\4\0\0\0WAVE", 0).ok());
}

TEST(BoundedResults, ShowTheirBoundsAndGetRoomByThemselves) {
  const std::string model = Write(
      "count.onnx", ModelOf(GraphOf({Input("x", {100})},
                                    {NodeOf("end = ReduceSum x",
                                            {IntAttribute("keepdims", 0)}),
                                     NodeOf("y = Range zero end one"),
                                     NodeOf("where = NonZero x")},
                                    "y where",
                                    {Initializer("zero", F32({}, {0})),
                                     Initializer("one", F32({}, {1}))}))
                        .SerializeAsString());
  const std::string shown = Tarn({"inspect", model}).out;
  EXPECT_THAT(shown, HasSubstr("i64[1,<=100]"));
  EXPECT_THAT(shown, testing::ContainsRegex("<=1024] +bounded by the default"));

  const std::string x =
      WriteNpy("x.npy", F32({100}, std::vector<double>(100, 30)));
  Tarn({"run", model, "-i", x, "--output", "y", "-o", Scratch("y.npy")});
  EXPECT_THAT(ReadNpy(Scratch("y.npy")).dims(), ElementsAre(3000));
  Tarn({"bench", model, "-i", x, "--runs", "1", "--profile"});
}

}  // namespace
}  // namespace tarn::test
