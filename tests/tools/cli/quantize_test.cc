// `tarn quantize`. Its results are held to the float graph, run node by node.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/tarn.h"
#include "nlohmann/json.hpp"
#include "ops/builtin.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"
#include "tests/tools/cli/command.h"
#include "tools/files/file_io.h"

namespace tarn::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Sample = std::vector<NamedTensor>;
using Sampler = std::function<Sample(int seed)>;

constexpr int kSamples = 40;

Sampler Uniform(const Dims& dims) {
  return [dims](int seed) {
    return Sample{{"x", RandomTensor(DType::kF32, dims, 1000 + seed)}};
  };
}

// The same, after `change` has had the elements.
Sampler Changed(const Dims& dims,
                const std::function<void(int, std::vector<double>&)>& change) {
  return [=](int seed) {
    std::vector<double> values = Elements(Uniform(dims)(seed)[0].tensor);
    change(seed, values);
    return Sample{{"x", F32(dims, values)}};
  };
}

std::string BytesOf(const std::string& path) {
  return std::string(Must(FileBytes::Read(path)).bytes());
}

// A float model and a folder of samples, in files named after the test.
class Case {
 public:
  Case(const std::string& graph, Sampler sampler, int samples = kSamples)
      : sampler_(std::move(sampler)),
        model_(Must(BuildModel(Must(ParseGraph(graph, BuiltinCatalog()))))) {
    static int count = 0;
    const std::string name = absl::StrCat("case", count++);
    source = Write(name + ".tarn", Must(SerializeModel(model_)));
    folder = Scratch(name);
    out = Scratch(name + "-int8.tarn");
    for (int i = 0; i < samples; ++i)
      WriteNpz(absl::StrFormat("%s/%02d.npz", name, i), sampler_(i));
  }

  Arguments Command(const Arguments& flags = {}) const {
    Arguments command = {"quantize", source, "-i", folder, "-o", out};
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  }

  Json Quantize(Arguments flags = {}) const {
    flags.emplace_back("--json");
    return Json::parse(Tarn(Command(flags)).out);
  }

  // The relative error of the first output. By default, on unseen samples.
  double Error(const std::vector<int>& seeds = {100, 101, 102, 103,
                                                104}) const {
    const Model small = Must(LoadModel(out));
    double difference = 0;
    double total = 0;
    for (const int seed : seeds) {
      Bindings bindings;
      std::vector<Tensor> inputs;
      for (const auto& [name, tensor] : sampler_(seed))
        inputs.push_back(bindings.values[name] = tensor);
      const auto expected = Elements(
          Must(RunEagerly(Must(model_.InferShapes(bindings)), inputs))[0]);
      const auto actual =
          Elements(Must(Must(Session::Create(Must(small.MakePlan(bindings))))
                            .Run(inputs))[0]);
      for (size_t i = 0; i < expected.size(); ++i) {
        difference += std::pow(actual.at(i) - expected[i], 2);
        total += std::pow(expected[i], 2);
      }
    }
    return std::sqrt(difference / total);
  }

  // Those of the written graph. Q and D round an activation, and W is weights.
  std::string Operators() const {
    std::vector<absl::string_view> names;
    const Model small = Must(LoadModel(out));
    for (const Node& node : small.graph().nodes()) {
      absl::string_view name = node.op.name();
      if (name == "Quantize") name = "Q";
      if (name == "Dequantize")
        name = node.inputs[0]->is_constant() ? "W" : "D";
      names.push_back(name);
    }
    return absl::StrJoin(names, " ");
  }

  std::string source;
  std::string folder;
  std::string out;

 private:
  Sampler sampler_;
  Model model_;
};

constexpr char kResidualNetwork[] = R"(
    input x: f32[batch,3,side,side]
    const w1: f32[8,3,3,3]
    const scale: f32[8,1,1]
    const shift: f32[8,1,1]
    const w2: f32[8,1,3,3]
    const w3: f32[5,8]
    const rows: i64[2] = [-1,8]
    c1 = Convolution{pads=[1,1,1,1]}(x, w1)
    normed = Elemwise{mode=mul_add}(c1, scale, shift)
    r1 = Elemwise{mode=relu}(normed)
    c2 = Convolution{pads=[1,1,1,1], groups=8}(r1, w2)
    sum = Elemwise{mode=add}(c2, r1)
    r2 = Elemwise{mode=relu}(sum)
    mean = Reduce{mode=mean, axes=[2,3]}(r2)
    flat = Reshape(mean, rows)
    y = MatMul{transpose_b=true}(flat, w3)
    output y)";

constexpr char kOneProduct[] = R"(
    input x: f32[4,16]
    const w: f32[16,8]
    y = MatMul(x, w)
    output y)";

TEST(Quantize, KeepsAConvolutionalNetworkInBytes) {
  const Case test(kResidualNetwork, [](int seed) {
    return Uniform({1 + seed % 2, 3, 6 + seed % 3, 6 + seed % 3})(seed);
  });
  const Json report = test.Quantize();
  EXPECT_EQ(test.Operators(),
            "Q D W Convolution Elemwise Q D W Convolution Q D Elemwise "
            "Elemwise Q D Reduce Q D Reshape Q D W MatMul");
  EXPECT_LT(test.Error(), 0.02);
  EXPECT_EQ(report["calibration_samples"], 32);
  EXPECT_EQ(report["held_out_samples"], 8);
  EXPECT_NEAR(report["relative_error"],
              test.Error({2, 7, 12, 17, 22, 27, 32, 37}), 1e-4);
  EXPECT_EQ(report["float_bytes"], std::filesystem::file_size(test.source));
  EXPECT_EQ(report["int8_bytes"], std::filesystem::file_size(test.out));
  EXPECT_EQ(report["warnings"], Json::array());

  const Model small = Must(LoadModel(test.out));
  EXPECT_THAT(ToString(small.graph()),
              AllOf(HasSubstr("input x: f32[batch,3,side,side]"),
                    HasSubstr("i8[8,3,3,3]"), Not(HasSubstr("scale=true"))));
}

TEST(Quantize, WritesTheSameFileOnAnyNumberOfThreads) {
  const Case test(kResidualNetwork, Uniform({1, 3, 24, 24}));
  test.Quantize();
  const std::string first = BytesOf(test.out);
  test.Quantize({"--threads", "2"});
  EXPECT_EQ(BytesOf(test.out), first);
}

TEST(Quantize, SharesOneRangeAcrossAConcatAndAMaxPool) {
  const Case test(R"(
      input x: f32[1,4,8,8]
      const narrow: f32[4,4,1,1]
      const wide: f32[4,4,3,3]
      const last: f32[2,8,1,1]
      a = Convolution(x, narrow)
      b = Convolution{pads=[1,1,1,1]}(x, wide)
      both = Concat{axis=1}(a, b)
      pooled = Pooling{window=[2,2]}(both)
      y = Convolution(pooled, last)
      output y)",
                  Uniform({1, 4, 8, 8}));
  test.Quantize();
  EXPECT_LT(test.Error(), 0.02);
  std::vector<double> scales;
  const Model small = Must(LoadModel(test.out));
  for (const Node& node : small.graph().nodes()) {
    if (node.op.name() == "Quantize")
      scales.push_back(node.inputs[1]->desc.value->DoubleAt(0));
  }
  ASSERT_EQ(scales.size(), 5U);
  EXPECT_NEAR(scales[0], 2.0 / 255, 1e-4);
  EXPECT_THAT(std::vector(scales.begin() + 1, scales.end()),
              testing::Each(scales[1]));
}

TEST(Quantize, TakesAFusedEpilogueApart) {
  const Case test(R"(
      input x: f32[4,8]
      const w: f32[8,8]
      const bias: f32[8]
      h = MatMul{bias=true, residual=true, activation=hard_swish}(x, w, bias, x)
      y = MatMul(h, w)
      output y)",
                  Uniform({4, 8}));
  test.Quantize();
  EXPECT_EQ(test.Operators(),
            "Q D W MatMul Q D Elemwise Q D Elemwise Q D W MatMul");
  EXPECT_LT(test.Error(), 0.02);
}

TEST(Quantize, KeepsThePReluOfATransposedConvolution) {
  const Case test(R"(
      input x: f32[1,8,4,4]
      const w: f32[8,8,2,2]
      const slopes: f32[8,1,1]
      h = TransposedConvolution{strides=[2]}(x, w)
      y = Elemwise{mode=prelu}(h, slopes)
      output y)",
                  Uniform({1, 8, 4, 4}));
  test.Quantize();
  EXPECT_LT(test.Error(), 0.02);
}

// HardSwish is zero below -3, so nothing there may come out as anything else.
TEST(Quantize, KeepsTheFlatEndOfAnActivation) {
  const Case test(R"(
      input x: f32[64,1]
      const w1: f32[1,1] = [70]
      const w2: f32[1,1] = [1]
      h = MatMul(x, w1)
      gated = Elemwise{mode=hard_swish}(h)
      y = MatMul(gated, w2)
      output y)",
                  Uniform({64, 1}));
  test.Quantize();
  const Model small = Must(LoadModel(test.out));
  const auto gate =
      std::ranges::find(small.graph().nodes(), "Elemwise",
                        [](const Node& node) { return node.op.name(); });
  const Vars& rounded = gate->inputs[0]->producer->inputs;
  const double scale = rounded[1]->desc.value->DoubleAt(0);
  const double lowest = -scale * rounded[2]->desc.value->DoubleAt(0);
  EXPECT_LE(lowest, -3 + 1e-6);
  EXPECT_GT(lowest, -3 - scale);
}

TEST(Quantize, RoundsNothingForReadersInFloat) {
  const Case test(R"(
      input x: f32[4,16]
      const w: f32[16,8]
      y = Elemwise{mode=exp}(x)
      z = MatMul(x, w)
      output y
      output z)",
                  Uniform({4, 16}));
  const Json outputs = test.Quantize()["outputs"];
  EXPECT_LT(test.Error(), 1e-6);
  EXPECT_GT(outputs[1]["relative_error"], 1e-3);
}

TEST(Quantize, GivesTokensDynamicRangesAndATable) {
  const Case test(
      R"(
      input ids: i64[1,length]
      input mask: f32[1,length,1]
      const table: f32[200,32]
      const wq: f32[32,16]
      const wk: f32[16,32]
      rows = Gather(table, ids)
      masked = Elemwise{mode=mul}(rows, mask)
      q = MatMul(masked, wq)
      k = MatMul{transpose_b=true}(masked, wk)
      y = MatMul{transpose_b=true}(q, k)
      output y)",
      [](int seed) {
        const int64_t length = 3 + seed % 4;
        std::vector<double> ids(length);
        for (int i = 0; i < length; ++i) ids[i] = (seed * 31 + i * 17) % 200;
        // Unseen samples are a hundred times as large.
        const std::vector<double> mask(length, seed < kSamples ? 1 : 100);
        return Sample{{"ids", MakeTensor(DType::kI64, {1, length}, ids)},
                      {"mask", F32({1, length, 1}, mask)}};
      });
  const Json report = test.Quantize();
  EXPECT_EQ(test.Operators(),
            "Gather Gather Cast Elemwise Elemwise DynamicQuantize "
            "IntegerMatMul Elemwise Cast Elemwise Elemwise "
            "IntegerMatMul Elemwise Cast Elemwise Elemwise MatMul");
  EXPECT_LT(test.Error(), 0.02);
  EXPECT_LT(report["int8_bytes"], report["float_bytes"].get<int>() / 2);
  EXPECT_THAT(Refusal({"quantize", test.out, "-i", test.folder, "-o",
                       Scratch("twice.tarn")}),
              HasSubstr("already quantized"));
}

// Only the last 15 channels count. Beside one of +-50 they would get five
// levels, and an error of 11%.
TEST(Quantize, SmoothsAnOutlyingChannel) {
  std::vector<double> weights(16, 1);
  weights[0] = 0;
  const Case test(absl::StrCat("input x: f32[1,8,16]\nconst w: f32[16,1] = [",
                               absl::StrJoin(weights, ","),
                               "]\ny = MatMul(x, w)\noutput y"),
                  Changed({1, 8, 16}, [](int, std::vector<double>& x) {
                    for (size_t i = 0; i < x.size(); i += 16) x[i] *= 50;
                  }));
  test.Quantize();
  EXPECT_LT(test.Error(), 0.04);
}

// The small weights round to zero, and their inputs are always one.
// Uncorrected, they would be missed by 0.045, in a result of about 0.6.
TEST(Quantize, CorrectsTheBias) {
  std::vector<double> weights(16, 0.003);
  weights[0] = 1;
  const Case test(absl::StrCat("input x: f32[1,16]\nconst w: f32[16,1] = [",
                               absl::StrJoin(weights, ","),
                               "]\ny = MatMul(x, w)\noutput y"),
                  Changed({1, 16}, [](int seed, std::vector<double>& x) {
                    x.assign(16, 1);
                    x[0] = seed % 10 / 10.0 + 0.1;
                  }));
  test.Quantize();
  EXPECT_LT(test.Error(), 0.01);
}

// The input of "fragile" lies between 99 and 101, which leaves it five levels.
constexpr char kFragileNetwork[] = R"(
    input x: f32[8,16]
    const w1: f32[16,2]
    const w2: f32[2,1] = [1,-1]
    const offset: f32[] = [100]
    sturdy = MatMul(x, w1)
    squashed = Elemwise{mode=tanh}(sturdy)
    lifted = Elemwise{mode=add}(squashed, offset)
    fragile = MatMul(lifted, w2)
    output fragile)";

TEST(Quantize, KeepsTheWorstLayersInFloat) {
  const Case test(kFragileNetwork, Uniform({8, 16}));
  Json report = test.Quantize();
  EXPECT_GT(test.Error(), 0.1);
  EXPECT_EQ(report["layers"][0]["name"], "fragile");
  EXPECT_EQ(report["layers"][0]["form"], "static");
  EXPECT_THAT(report["warnings"][0].get<std::string>(),
              HasSubstr("relative error"));

  report = test.Quantize({"--max-error", "0.02"});
  EXPECT_LE(report["relative_error"], 0.02);
  EXPECT_LT(test.Error(), 0.02);
  EXPECT_EQ(report["layers"][0]["form"], "float");
  EXPECT_EQ(test.Operators(), "Q D W MatMul Elemwise Elemwise MatMul");
  EXPECT_THAT(
      Tarn(test.Command({"--max-error", "0.02"})).out,
      AllOf(HasSubstr("1 of 2 layers in int8"), HasSubstr("kept in float")));

  std::filesystem::remove(test.out);
  EXPECT_THAT(Refusal(test.Command({"--max-error", "1e-6"})),
              HasSubstr("cannot be kept to 0.0001%"));
  EXPECT_FALSE(std::filesystem::exists(test.out));
  Refusal(test.Command({"--max-error", "-1"}), /*exit_code=*/2);
}

TEST(Quantize, LeavesInFloatWhatHasNoRange) {
  const Case test(R"(
      input x: f32[4,16]
      const w: f32[16,8]
      good = MatMul(x, w)
      logarithm = Elemwise{mode=log}(x)
      bad = MatMul(logarithm, w)
      nothing = Elemwise{mode=shrink, alpha=2}(x)
      idle = MatMul(nothing, w)
      output good
      output bad
      output idle)",
                  Uniform({4, 16}));
  const Json report = test.Quantize();
  EXPECT_LT(report["relative_error"], 0.02);
  EXPECT_EQ(report["layers"][0]["form"], "static");
  EXPECT_EQ(report["layers"][1]["reason"], "its input is not always finite");
  EXPECT_EQ(report["layers"][2]["reason"], "its input is zero in all samples");
}

TEST(Quantize, TakesConstantInputsOfAnySize) {
  for (const double value : {-3.0, 1e-12, 1e30}) {
    const Case test(kOneProduct,
                    Changed({4, 16},
                            [&](int, std::vector<double>& x) {
                              x.assign(x.size(), value);
                            }),
                    5);
    test.Quantize();
    EXPECT_LT(test.Error(), 1e-3) << value;
  }
}

TEST(Quantize, WarnsOfTooFewSamples) {
  EXPECT_THAT(Tarn(Case(kOneProduct, Uniform({4, 16}), 5).Command()).err,
              HasSubstr("warning: 5 samples are too few"));
  const Outcome lone = Tarn(Case(kOneProduct, Uniform({4, 16}), 1).Command());
  EXPECT_THAT(lone.err, HasSubstr("none to hold out"));
  EXPECT_THAT(lone.out, HasSubstr("on the sample that calibrated it"));
}

TEST(Quantize, RefusesBadSamples) {
  const Case empty(kOneProduct, Uniform({4, 16}), 0);
  std::filesystem::create_directory(empty.folder);
  EXPECT_THAT(Refusal(empty.Command()),
              HasSubstr("holds no pictures or arrays"));
  Refusal({"quantize", empty.source, "-o", empty.out}, /*exit_code=*/2);

  const Case not_a_number(
      kOneProduct,
      Changed({4, 16},
              [](int seed, std::vector<double>& x) {
                if (seed == 3) x[9] = std::numeric_limits<double>::quiet_NaN();
              }),
      5);
  EXPECT_THAT(Refusal(not_a_number.Command()),
              HasSubstr("03.npz: element 9 of input \"x\" is NaN"));

  const Case misshapen(kOneProduct, Uniform({4, 15}), 2);
  const Outcome outcome = Spawn(misshapen.Command({"--json"}));
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(Json::parse(outcome.out)["error"].get<std::string>(),
              HasSubstr("00.npz: input \"x\" must be f32[4,16]"));

  const Case zeros(
      kOneProduct,
      Changed({4, 16},
              [](int, std::vector<double>& x) { x.assign(x.size(), 0); }),
      2);
  EXPECT_THAT(Refusal(zeros.Command()), HasSubstr("no layer can be quantized"));
}

TEST(Quantize, RefusesModelsThatHaveNoFloatWeights) {
  EXPECT_THAT(Refusal({"quantize", kArithmetic, "-i", ArithmeticInputs(), "-o",
                       Scratch("none.tarn")}),
              HasSubstr("nothing to quantize"));
  const Case test(kOneProduct, Uniform({4, 16}), 2);
  test.Quantize();
  EXPECT_THAT(Refusal({"quantize", test.out, "-i", test.folder, "-o",
                       Scratch("twice.tarn")}),
              HasSubstr("already quantized"));
}

TEST(Quantize, ReplacesNothingThatItReads) {
  const Case test(kOneProduct, Uniform({4, 16}), 2);
  const auto refusal = [&](const std::string& path) {
    return Refusal({"quantize", test.source, "-i", test.folder, "-o", path});
  };
  EXPECT_THAT(refusal(test.source), HasSubstr("would replace the model"));
  EXPECT_THAT(refusal(test.folder + "/01.npz"),
              HasSubstr("would replace the input"));
  EXPECT_THAT(refusal(Scratch("absent/small.tarn")),
              HasSubstr("a folder that exists"));
}

TEST(Quantize, KeepsMetadataAndStoresThePreprocessing) {
  const std::string source = Scratch("labelled.tarn");
  const std::string out = Scratch("labelled-int8.tarn");
  Tarn({"convert", kDigits, "-o", source, "--labels",
        "examples/digits/labels.txt", "--metadata", "version=3"});
  Tarn({"quantize", source, "-i", kSeven, kSeven, "-o", out, "--std", "0.9"});
  Metadata expected = Must(LoadModel(source)).metadata();
  expected.preprocessing = Preprocessing{.deviation = {0.9F}};
  EXPECT_EQ(Must(LoadModel(out)).metadata(), expected);
  EXPECT_THAT(Tarn({"run", out, "-i", kSeven, "--top", "1"}).out,
              testing::EndsWith("seven\n"));
}

}  // namespace
}  // namespace tarn::test
