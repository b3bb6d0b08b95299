// One use of each subcommand, and what they share: tuning, limits, bad input
// and exit statuses.

#include "tests/tools/cli/command.h"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "tests/ops/pooling/global_average.h"
#include "tests/support/testing.h"
#include "tests/tools/testdata/testdata.h"

namespace tarn::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;
using testing::StartsWith;

#if defined(__SANITIZE_ADDRESS__)
constexpr bool kHasAddressSanitizer = true;
#elif defined(__has_feature)
constexpr bool kHasAddressSanitizer = __has_feature(address_sanitizer);
#else
constexpr bool kHasAddressSanitizer = false;
#endif

TEST(Run, ClassifiesTheExample) {
  const Outcome outcome = Tarn({"run", kDigits, "-i", kSeven, "--top", "3",
                                "--labels", "examples/digits/labels.txt"});
  EXPECT_THAT(outcome.out, MatchesRegex("probabilities: f32\\[1,10\\]\n  7  "
                                        "[0-9.]+ +seven\n[^\n]+\n[^\n]+\n"));
  EXPECT_THAT(outcome.err,
              HasSubstr("seven.png: 128x128 grey picture, resized to 16x16"));
}

TEST(Run, CarriesNamesThroughArchives) {
  const std::string out = Scratch("out.npz");
  const Outcome outcome = Tarn({"run", kArithmetic, "-i", ArithmeticInputs(),
                                "-o", out, "--threads", "2"});
  EXPECT_EQ(outcome.out + outcome.err, "");
  EXPECT_TRUE(
      Close(ArrayIn(out, "out/relu:0"), F32({2, 3}, {0, 1, 3, 0, 0, 9})));
  EXPECT_TRUE(
      Close(ArrayIn(out, "square"), F32({2, 3}, {0, 4, 16, 36, 64, 100})));
}

TEST(Run, MatchesFilesToInputsByNameThenByOrder) {
  const std::string five = WriteNpy("k=5.npy", F32({1, 3}, {5, 5, 5}));
  const std::string count = WriteNpy("misnamed.png", F32({1, 3}, {1, 2, 3}));
  for (Arguments arguments :
       {Arguments{"-i", five, count}, Arguments{"-i", count, "-i", "a=" + five},
        Arguments{"-i", "a=b/c:0=" + count, "-i", five}}) {
    arguments.insert(arguments.begin(),
                     {"run", kArithmetic, "--output", "difference"});
    EXPECT_EQ(Tarn(arguments).out, "difference: f32[1,3]\n  4 3 2\n");
  }
}

TEST(Run, BindsShapesToInputValuesAndConvertsWidths) {
  const Outcome outcome = Tarn(
      {"run", SamplePath("reshape.onnx"), "-o", Scratch("y.npy"), "-i",
       WriteNpy("x.npy", MakeTensor(DType::kF64, {6}, {1, 2, 3, 4, 5, 6})),
       "-i", WriteNpy("target.npy", MakeTensor(DType::kI32, {2}, {3, -1}))});
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("\"x\" from f64 to f32"),
                                 HasSubstr("\"target\" from i32 to i64")));
  EXPECT_TRUE(
      Close(ReadNpy(Scratch("y.npy")), F32({3, 2}, {1, 2, 3, 4, 5, 6})));
}

TEST(Run, FitsAPictureToBoundDimensions) {
  Tarn({"run", SamplePath("negate.onnx"), "-i", SamplePath("wide.png"), "--dim",
        "side=14", "--preset", "imagenet", "-o", Scratch("y.npy")});
  std::vector<double> expected =
      Elements(ArrayIn(SamplePath("preprocessed.npz"), "imagenet"));
  for (double& value : expected) value = -value;
  EXPECT_THAT(
      Elements(ReadNpy(Scratch("y.npy"))),
      testing::Pointwise(testing::DoubleNear(1.001 / 255 / 0.224), expected));
}

TEST(Run, LetsMeanOverrideThePreset) {
  EXPECT_THAT(
      Tarn({"run", SamplePath("negate.onnx"), "-i", SamplePath("rgb.jpg"),
            "--mean", "0.5", "--preset", "imagenet"})
          .err,
      HasSubstr("mean 0.5,0.5,0.5 and std 0.229,0.224,0.225"));
}

TEST(Run, RanksEachRowWithNanLast) {
  const std::string a = WriteNpy("a.npy", F32({2, 3}, {NAN, 1, 2, 3, -3, 1}));
  EXPECT_EQ(Tarn({"run", kArithmetic, "-i", a, a, "--output", "square", "--top",
                  "2", "--labels", Write("labels", "x\ny\nz\n")})
                .out,
            "square: f32[2,3]\nrow 0\n  2  4  z\n  1  1  y\nrow 1\n  0  9  x\n "
            " 1  9  y\n");
}

TEST(Run, SummarizesLongOutputs) {
  const std::string x = WriteNpz(
      "lone.npz",
      {{"arr_0", F32({1, 3, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, NAN})}});
  EXPECT_EQ(Tarn({"run", SamplePath("negate.onnx"), "-i", x}).out,
            "y: f32[1,3,2,2]\n  -1 -2 -3 -4 -5 -6 -7 -8 -9 -10 ...\n  min -11  "
            "max -1  mean -6  (and 1 NaN)\n");
}

TEST(Inspect, ShowsOpenDimensionsByName) {
  const Json json = Json::parse(Tarn({"inspect", kArithmetic, "--json"}).out);
  EXPECT_EQ(
      json.at("inputs").at(1),
      Json::parse(
          R"({"name": "a=b/c:0", "dtype": "f32", "shape": ["batch", 3]})"));
  EXPECT_EQ(
      json.at("outputs").at(1),
      Json::parse(
          R"({"name": "square", "dtype": "f32", "shape": ["batch", 3]})"));
  ASSERT_EQ(json.at("nodes").size(), 3U);
  EXPECT_EQ(
      json.at("nodes").at(0),
      Json::parse(
          R"({"name": "subtract", "op": "Elemwise", "inputs": ["a", "a=b/c:0"],
      "outputs": [{"name": "difference", "dtype": "f32", "shape": ["batch", 3]}],
      "parameters": "mode=sub", "weights": 0, "flops": null})"));
  EXPECT_FALSE(json.contains("steps"));
}

TEST(Inspect, InfersShapesThatNoMemoryCouldHold) {
  EXPECT_THAT(Tarn({"inspect", SamplePath("pool.onnx"), "--shape",
                    "x=1x3x1000006x2000006"})
                  .out,
              HasSubstr("y  f32[1,3,1000000,2000000]"));
}

TEST(Inspect, ShowsThePlan) {
  EXPECT_THAT(
      Tarn({"inspect", kDigits, "--plan"}).out,
      AllOf(HasSubstr("channels-last"), ContainsRegex("arena +[0-9.]+ KiB")));
  const Json json =
      Json::parse(Tarn({"inspect", kDigits, "--plan", "--json"}).out);
  EXPECT_GE(json.at("arena_bytes"), json.at("live_bytes"));
  EXPECT_GT(json.at("live_bytes"), 0);
  std::vector<std::string> ops, kernels;
  for (const Json& step : json.at("steps")) {
    ops.push_back(step.at("op"));
    kernels.push_back(step.at("kernel"));
  }
  EXPECT_THAT(ops, testing::Contains("Convolution").Times(3));
  EXPECT_THAT(kernels, testing::Contains(kGlobalAverageKernel));
}

TEST(Inspect, KeepsNamesText) {
  EXPECT_THAT(Tarn({"inspect", kArithmetic, "--dot"}).out,
              AllOf(StartsWith("digraph"),
                    HasSubstr("n0 -> n2 [label=\"f32[batch,3]\"]"),
                    HasSubstr(R"(say \\\"\\x1b[31m")"), EndsWith("}\n")));
  EXPECT_THAT(Tarn({"inspect", kArithmetic, "--plan", "--dim", "batch=1"}).out,
              Not(HasSubstr("\x1b")));
}

TEST(Bench, ReportsOnSeededInputs) {
  const Json json = Json::parse(Tarn({"bench", kDigits, "--runs", "7",
                                      "--warmup", "0", "--profile", "--json"})
                                    .out);
  const Json plan =
      Json::parse(Tarn({"inspect", kDigits, "--plan", "--json"}).out);
  EXPECT_EQ(json.at("runs"), 7);
  EXPECT_GT(json.at("min_ms"), 0);
  EXPECT_LE(json.at("min_ms"), json.at("median_ms"));
  EXPECT_LE(json.at("median_ms"), json.at("p90_ms"));
  EXPECT_GT(json.at("load_ms"), 0);
  for (const char* key : {"flops", "peak_gflop_per_s", "memory_gb_per_s"}) {
    EXPECT_GT(json.at(key), 0) << key;
  }
  EXPECT_EQ(json.at("arena_bytes"), plan.at("arena_bytes"));
  ASSERT_EQ(json.at("steps").size(), plan.at("steps").size());
  double shares = 0;
  for (const Json& step : json.at("steps")) {
    shares += step.at("share").get<double>();
  }
  EXPECT_NEAR(shares, 1, 1e-9);
}

TEST(Bench, PrintsAProfile) {
  EXPECT_THAT(
      Tarn({"bench", kArithmetic, "--dim", "batch=4", "--profile"}).out,
      AllOf(HasSubstr("GFLOP/s"), HasSubstr("multiply"), HasSubstr("median")));
}

TEST(Bench, InventsNoValueThatDecidesAShape) {
  EXPECT_THAT(Refusal({"bench", SamplePath("reshape.onnx")}),
              HasSubstr("target"));
}

TEST(Inspect, ShowsParametersAndWhyKernelsWerePassedOver) {
  EXPECT_THAT(Tarn({"inspect", kDigits, "--plan", "--why"}).out,
              AllOf(HasSubstr("activation=clamp"),
                    HasSubstr("pointwise: it is not 1x1")));
}

TEST(Tune, TouchesTheDefaultCacheOnlyWhenAsked) {
  setenv("XDG_CACHE_HOME", Scratch("cache").c_str(), /*overwrite=*/1);
  const std::string path = Scratch("cache/tarn/tuning.txt");
  Tarn({"run", kDigits, "-i", kSeven});
  EXPECT_FALSE(std::filesystem::exists(Scratch("cache")));
  EXPECT_THAT(Tarn({"run", kDigits, "-i", kSeven, "--tune"}).err,
              HasSubstr(path));
  EXPECT_THAT(FileContent(path), StartsWith("tarn tuning cache"));

  Write("cache/tarn/tuning.txt", "something else");
  Tarn({"bench", kDigits});
  EXPECT_THAT(Refusal({"bench", kDigits, "--tune"}),
              StartsWith(path + ": not a tuning cache"));
  EXPECT_EQ(FileContent(path), "something else");
}

TEST(Tune, SavesWhatItTimedAndReusesIt) {
  const std::string path = Scratch("tuning.txt");
  const Arguments reuse = {"inspect", kDigits,        "--plan",
                           "--why",   "--tune-cache", path};
  Arguments tune = reuse;
  tune.push_back("--tune");
  EXPECT_THAT(Refusal(reuse),
              AllOf(StartsWith(path), HasSubstr("No such file")));
  const std::string plan = Tarn(tune).out;
  EXPECT_THAT(plan, HasSubstr("it was timed"));
  EXPECT_EQ(Tarn(reuse).out, plan);
  EXPECT_EQ(Tarn(tune).err, "");
  Refusal({"inspect", kDigits, "--tune"}, /*exit_code=*/2);
}

TEST(BadInput, Models) {
  EXPECT_THAT(Refusal({"inspect", "absent.onnx"}),
              AllOf(StartsWith("absent.onnx: "), HasSubstr("No such file")));
  const std::string cut =
      Write("cut.onnx", FileContent(kDigits).substr(0, 5000));
  EXPECT_THAT(Refusal({"run", cut, "-i", kSeven}),
              AllOf(StartsWith(cut + ": "), HasSubstr("cut off")));
  EXPECT_THAT(Refusal({"inspect", SamplePath("unknown.onnx"), "--plan"}),
              AllOf(HasSubstr("unknown.onnx: "), HasSubstr("Frobnicate")));
  EXPECT_THAT(
      Refusal({"run", SamplePath("pool.onnx"), "-i", SamplePath("rgb.png")}),
      AllOf(HasSubstr("pool.onnx: node \"/features/pool3\" (MaxPool): "),
            HasSubstr("7x7"), HasSubstr("[1,3,5,7]")));
}

TEST(BadInput, Bindings) {
  EXPECT_THAT(Refusal({"inspect", kArithmetic, "--plan"}),
              AllOf(HasSubstr("batch"), HasSubstr("--dim NAME=N")));
  EXPECT_THAT(Refusal({"inspect", kArithmetic, "--dim", "bach=1"}),
              HasSubstr("bach"));
  EXPECT_THAT(Refusal({"inspect", kArithmetic, "--output", "nothing"}),
              HasSubstr("nothing"));
  EXPECT_THAT(Refusal({"run", kArithmetic, "--dim", "batch=1", "-i",
                       ArithmeticInputs()}),
              HasSubstr("must be f32[1,3], but the file holds f32[2,3]"));
  EXPECT_THAT(
      Refusal({"run", kArithmetic, "-i",
               WriteNpy("one.npy", F32({1, 3}, {1, 2, 3})),
               WriteNpy("two.npy", RandomTensor(DType::kF32, {2, 3}, 0))}),
      HasSubstr("batch"));
}

TEST(BadInput, InputFiles) {
  const auto refusal = [](const std::string& input) {
    return Refusal({"run", kDigits, "-i", input});
  };
  EXPECT_THAT(refusal("absent.npy"),
              AllOf(StartsWith("absent.npy: "), HasSubstr("No such file")));
  EXPECT_THAT(refusal(Write("empty.npy", "")),
              HasSubstr("empty.npy: the file is empty"));
  EXPECT_THAT(refusal(Write("text.npy", "1,2,3")),
              HasSubstr("not a .npy, .npz, .pb, WAV, PNG or JPEG file"));
  EXPECT_THAT(refusal(Write("cut.png", FileContent(kSeven).substr(0, 100))),
              AllOf(HasSubstr("cut.png: "), HasSubstr("cut off")));
  EXPECT_THAT(refusal(SamplePath("f32.npy")),
              HasSubstr("f32.npy: input \"image\" must be f32[1,1,16,16], but "
                        "the file holds f32[2,3,4]"));
  EXPECT_THAT(
      refusal(WriteNpy("u8.npy", RandomTensor(DType::kU8, {1, 1, 16, 16}, 0))),
      HasSubstr("the file holds u8[1,1,16,16]"));
  EXPECT_THAT(refusal(ArithmeticInputs()),
              HasSubstr("\"image\"; the archive has \"a=b/c:0\", \"a\""));
  EXPECT_THAT(refusal(std::string("picture=") + kSeven),
              HasSubstr("no input \"picture\"; it has \"image\""));
  EXPECT_THAT(Refusal({"run", kDigits}),
              HasSubstr("no value for input \"image\""));
  EXPECT_THAT(Refusal({"run", kArithmetic, "-i", ArithmeticInputs(), kSeven}),
              HasSubstr("no input is left"));
  EXPECT_THAT(Refusal({"run", kArithmetic, "-i", ArithmeticInputs(),
                       ArithmeticInputs()}),
              HasSubstr("given twice"));
  EXPECT_THAT(
      Refusal({"run", kArithmetic, "-i", ArithmeticInputs(), "--std", "2"}),
      HasSubstr("apply to pictures"));
}

TEST(BadInput, IsCalledByItsName) {
  const std::pair<std::string, const char*> files[] = {
      {Write("lfs.png", "version https://git-lfs.github.com/spec/v1\n"),
       "git lfs pull"},
      {Write("page.npy", "<!DOCTYPE html>\n<html>"), "an HTML page"},
      {SamplePath("checkpoint.foreign"), "a PyTorch checkpoint"},
      {SamplePath("bmp.foreign"), "a BMP picture"},
      {SamplePath("gif.foreign"), "a GIF picture"},
      {SamplePath("tiff.foreign"), "a TIFF picture"},
      {SamplePath("webp.foreign"), "a WebP picture"},
      {kDigits, "an ONNX model"}};
  for (const auto& [path, name] : files) {
    const auto names_it = AllOf(HasSubstr(path + ": "), HasSubstr(name));
    EXPECT_THAT(Refusal({"run", kDigits, "-i", path}), names_it);
    EXPECT_THAT(Refusal({"run", kDigits, "-i", kSeven, "--labels", path}),
                names_it);
    EXPECT_THAT(Refusal({"check", kDigits, "-i", kSeven, "--expect", path}),
                names_it);
  }
}

TEST(Limit, RefusalsNameTheFlagThatLiftsThem) {
  for (const std::string name :
       {"max_nodes", "max_plan_bytes", "max_plan_flops", "max_pixels"}) {
    EXPECT_THAT(Refusal({"run", kDigits, "-i", kSeven, "--limit", name + "=2"}),
                EndsWith("; raise it with --limit " + name + "=N\n"));
    Tarn({"run", kDigits, "-i", kSeven, "--limit", name + "=1G"});
  }
  EXPECT_THAT(Refusal({"run", kDigits, "-i", SamplePath("compressed.npz"),
                       "--limit", "max_inflated_bytes=9"}),
              HasSubstr("--limit max_inflated_bytes=N"));
}

TEST(Process, FailsIfStdoutIsFullOrClosed) {
  for (const Arguments& arguments :
       {Arguments{"--version"}, Arguments{"--help"},
        Arguments{"run", kDigits, "-i", kSeven, kSeven}}) {
    for (const char* setup : {"exec >/dev/full", "exec >&-"}) {
      const Outcome outcome = Spawn(arguments, setup);
      EXPECT_EQ(outcome.exit_code, 1);
      EXPECT_THAT(outcome.err, HasSubstr("cannot write to stdout"));
    }
  }
}

TEST(Process, FailsPastTheFileSizeLimit) {
  const std::string out = Write("kept.tarn", "earlier");
  const Outcome outcome = Spawn({"convert", kDigits, "-o", out}, "ulimit -f 2");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, StartsWith(out + ": "));
  EXPECT_EQ(FileContent(out), "earlier");
}

TEST(Process, FailsWithoutMemory) {
  if (kHasAddressSanitizer) GTEST_SKIP() << "ASan needs all the address space";
  const Outcome outcome = Spawn(
      {"run", SamplePath("negate.onnx"), "-i", kSeven, "--dim", "side=16000"},
      "ulimit -v 500000");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(
      outcome.err,
      std::string(kSeven) +
          ": input \"x\": out of memory: cannot allocate 3072000000 bytes\n");
}

TEST(BadInput, LeavesAnEarlierResultInPlace) {
  const std::string out = Write("earlier.npy", "earlier");
  EXPECT_THAT(
      Refusal({"run", kArithmetic, "-i", ArithmeticInputs(), "-o", out}),
      HasSubstr("there are 2 outputs"));
  EXPECT_THAT(
      Refusal({"run", kDigits, "-i", kSeven, "-o", out, "--labels",
               Write("labels", "a\nb\n")}),
      HasSubstr("2 labels, but output \"probabilities\" has 10 classes"));
  EXPECT_EQ(FileContent(out), "earlier");
}

TEST(Usage, ExitsWithTwo) {
  EXPECT_THAT(Refusal({}, 2), HasSubstr("inspect"));
  EXPECT_THAT(Refusal({"walk"}, 2), HasSubstr("walk"));
  EXPECT_THAT(Refusal({"run"}, 2), HasSubstr("MODEL"));
  const std::pair<const char*, const char*> kFlags[] = {
      {"--threads", "0"},      {"--top", "x"},
      {"--dim", "batch"},      {"--dim", "batch=-1"},
      {"--shape", "image=1x"}, {"--std", "0"},
      {"--mean", "1,2"},       {"--preset", "coco"},
      {"-o", "out.txt"},       {"--runs", "3"},
      {"--labels", ""},        {"--limit", "max_nodes"},
      {"--limit", "nodes=1"},  {"--limit", "max_nodes=-1"}};
  for (const auto& [flag, value] : kFlags) {
    EXPECT_THAT(Refusal({"run", kDigits, flag, value}, 2), HasSubstr(flag));
  }
}

TEST(Usage, HelpGivesExamples) {
  for (const std::string name :
       {"run", "check", "convert", "quantize", "inspect", "bench"}) {
    EXPECT_THAT(Tarn({"--help"}).out, HasSubstr("\n  " + name + " "));
    EXPECT_THAT(
        Tarn({name, "--help"}).out,
        AllOf(HasSubstr("--limit"), HasSubstr("Examples:\n  tarn " + name)));
  }
}

TEST(Usage, VersionNamesTheInstructionSet) {
  EXPECT_THAT(Tarn({"--version"}).out,
              MatchesRegex("tarn [0-9.]+ \\((avx512|avx2|sse4|neon)\\)\n"));
}

}  // namespace
}  // namespace tarn::test
