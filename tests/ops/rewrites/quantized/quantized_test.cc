// Each spelling of a quantized model: the kernels that it reaches, and that
// they answer as the graph does when it runs as written, in floats.

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "engine/compiler/model.h"
#include "engine/compiler/rewrite.h"
#include "ops/builtin.h"
#include "tests/support/graph_check.h"
#include "tests/support/rewrite_measure.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// x and r are images of floats that came from bytes. A line may end in " -> y",
// which quantizes its result into the bytes y, and dequantizes those as y_f.
std::string Spelled(absl::string_view lines,
                    absl::string_view image = "1,20,6,7") {
  std::string text = absl::StrReplaceAll(R"(
    input x_q: u8[IMAGE]
    input r_q: i8[IMAGE]
    const x_s: f32[] = [0.013]
    const x_z: u8[] = [121]
    const r_s: f32[] = [0.017]
    const r_z: i8[] = [-9]
    const s: f32[] = [0.071]
    const z: u8[] = [100]
    const one: f32[] = [1]
    const w_z: i8[] = [0]
    x = Dequantize(x_q, x_s, x_z)
    r = Dequantize(r_q, r_s, r_z)
  )",
                                         {{"IMAGE", image}});
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::vector<std::string> parts = absl::StrSplit(line, " -> ");
    if (parts.size() == 1) {
      absl::StrAppend(&text, line, "\n");
      continue;
    }
    absl::StrAppend(
        &text,
        absl::StrReplaceAll(
            "Y_v = OP\nY = Quantize(Y_v, s, z)\nY_f = Dequantize(Y, s, z)\n",
            {{"Y", parts[1]}, {"OP", parts[0]}}));
  }
  return text + "\noutput y\n";
}

// Weights of i8 named NAME, with a scale for each index of `axis`.
std::string Weights(absl::string_view name, const Dims& dims, int axis = 0) {
  std::vector<double> scales(dims[axis]);
  for (size_t i = 0; i < scales.size(); ++i)
    scales[i] = 0.002 + 0.0001 * static_cast<double>(i % 11);
  return absl::StrCat(
      "const ", name, "_q: i8", ToString(dims), "\nconst ", name, "_s: f32[",
      dims[axis], "] = [", absl::StrJoin(scales, ","), "]\n", name,
      " = Dequantize{axis=", axis, "}(", name, "_q, ", name, "_s, w_z)\n");
}

// Rounding may tip a few bytes, by no more than `steps`.
void ExpectAlike(const Tensor& actual, const Tensor& expected, double steps) {
  if (SizeOf(expected.dtype()) > 1) {
    EXPECT_TRUE(Close(actual, expected));
    return;
  }
  ASSERT_EQ(ToString(actual.dtype(), actual.dims()),
            ToString(expected.dtype(), expected.dims()));
  int64_t tipped = 0;
  double worst = 0;
  std::set<double> values;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(actual.DoubleAt(i) - expected.DoubleAt(i));
    tipped += error > 0 ? 1 : 0;
    worst = std::max(worst, error);
    values.insert(expected.DoubleAt(i));
  }
  EXPECT_LE(worst, steps);
  EXPECT_LE(tipped, expected.size() / 8);
  EXPECT_GT(values.size(), 3) << "the result is saturated, and shows nothing";
}

std::shared_ptr<const Plan> PlanOf(const std::string& text, double steps) {
  SCOPED_TRACE(text);
  const Catalog& catalog = BuiltinCatalog();
  Graph measured = Must(ParseGraph(text, catalog));
  ApplyMeasured(catalog, Stage::kSchedule, measured);

  const Model model =
      Must(Model::Create(Must(ParseGraph(text, catalog)), catalog));
  const std::vector<Tensor> inputs = RandomInputs(model.graph());
  const std::vector<Tensor> expected = Must(RunEagerly(model.graph(), inputs));
  auto plan = Must(model.MakePlan());
  ExpectAlike(RunChecked(plan, inputs)[0], expected[0], steps);
  return plan;
}

// But for changes of layout.
std::string KernelsOf(absl::string_view lines, double steps = 1,
                      absl::string_view image = "1,20,6,7") {
  return absl::StrReplaceAll(KernelNames(*PlanOf(Spelled(lines, image), steps)),
                             {{"relayout; ", ""}, {"; relayout", ""}});
}

TEST(Qdq, EachConvolutionIsOneIntegerStep) {
  EXPECT_EQ(KernelsOf(Weights("w", {24, 20, 1, 1}) + "Convolution(x, w) -> y"),
            "byte_pointwise");
  EXPECT_EQ(KernelsOf(Weights("w", {8, 20, 3, 3}) + R"(const b: f32[8]
      c = Convolution{pads=[1],bias=true}(r, w, b)
      Elemwise{mode=clamp,alpha=-1,beta=2}(c) -> y)"),
            "byte_direct");
  EXPECT_EQ(KernelsOf(Weights("w", {20, 1, 3, 3}) +
                      "Convolution{groups=20,strides=[2]}(x, w) -> y"),
            "byte_depthwise");
  EXPECT_EQ(KernelsOf(Weights("w", {10, 4, 3, 3}) +
                      "Convolution{groups=5}(x, w) -> y"),
            "byte_direct");
}

TEST(Qdq, ATransposedConvolutionKeepsItsScalesPerChannel) {
  EXPECT_EQ(KernelsOf(Weights("w", {20, 16, 2, 2}, 1) + R"(const b: f32[16]
      TransposedConvolution{strides=[2],bias=true}(x, w, b) -> y)"),
            "byte_pointwise; interleave");
}

TEST(Qdq, TakesABiasOfIntegersInAnyUnit) {
  for (const char* unit : {"0.000026", "0.00003"}) {
    EXPECT_EQ(KernelsOf(absl::StrCat("const b_s: f32[] = [", unit, R"(]
        const w_q: i8[3,20,1,1]
        const w_s: f32[] = [0.002]
        const b_q: i32[3] = [-30000,7,90000]
        const b_z: i32[] = [0]
        w = Dequantize(w_q, w_s, w_z)
        b = Dequantize(b_q, b_s, b_z)
        Convolution{bias=true}(x, w, b) -> y)")),
              "byte_pointwise");
  }
}

TEST(Qdq, ABiasAtTheEndOfI32DoesNotWrapAround) {
  EXPECT_EQ(KernelsOf(R"(const w_q: i8[2,20,1,1]
      const b_q: i32[2] = [2147483647,-2147483648]
      const b_z: i32[] = [0]
      w = Dequantize(w_q, one, w_z)
      b = Dequantize(b_q, x_s, b_z)
      y = Convolution{bias=true}(x, w, b))"),
            "byte_pointwise");
}

TEST(Qdq, AResidualAndAnActivationJoinTheProduct) {
  EXPECT_EQ(KernelsOf(Weights("w", {20, 20, 1, 1}) + R"(Convolution(x, w) -> c
      Elemwise{mode=sub}(r, c_f) -> sum
      Elemwise{mode=sigmoid}(sum_f) -> gate
      Elemwise{mode=mul}(sum_f, gate_f) -> y)",
                      2),
            "byte_pointwise");
}

TEST(Qdq, AProductThatOthersReadKeepsItsResult) {
  EXPECT_EQ(KernelsOf(Weights("w", {20, 20, 1, 1}) + R"(Convolution(x, w) -> y
      Elemwise{mode=tanh}(y_f) -> other
      output other)"),
            "byte_pointwise; elementwise_bytes");
}

TEST(Qdq, MatrixProducts) {
  EXPECT_EQ(KernelsOf(Weights("w", {7, 9}, 1) + "MatMul(x, w) -> y"),
            "byte_panels");
  EXPECT_EQ(
      KernelsOf(Weights("w", {9, 7}) + "y = MatMul{transpose_b=true}(x, w)"),
      "byte_panels");
  EXPECT_EQ(
      KernelsOf(Weights("w", {9, 7}) + "t = Transpose(w)\nMatMul(x, t) -> y"),
      "byte_panels");
  EXPECT_EQ(KernelsOf("t = Transpose{perm=[0,1,3,2]}(r)\nMatMul(x, t) -> y"),
            "byte_panels");
}

TEST(Qdq, ScalesAlongTheSumStayInFloats) {
  EXPECT_EQ(KernelsOf(Weights("w", {7, 9}) + "y = MatMul(x, w)"),
            "convert_quantized; fully_connected");
}

TEST(Qdq, SumsThatCouldWrapAroundStayInFloats) {
  const auto kernels = [](absl::string_view shape) {
    const Catalog& catalog = BuiltinCatalog();
    Graph graph = Must(ParseGraph(
        Spelled("y = MatMul{transpose_b=true}(x, x)", shape), catalog));
    return KernelNames(
        *Must(Must(Model::Create(std::move(graph), catalog)).MakePlan()));
  };
  // 255 * 255 * 33025 is just under 2^31.
  EXPECT_EQ(kernels("1,33025"), "byte_panels");
  EXPECT_EQ(kernels("1,33026"), "convert_quantized; batched_gemm");
}

TEST(Qdq, APadJoinsTheConvolution) {
  EXPECT_EQ(KernelsOf(Weights("w", {8, 20, 3, 3}) +
                      R"(const pads: i64[8] = [0,0,0,1,0,0,2,1]
      padded = Pad(x, pads)
      Convolution(padded, w) -> y)"),
            "byte_direct");
}

TEST(Qdq, LargeImagesGoBandByBand) {
  const int64_t rows = Target::Host().caches.level2 / (96 * 40) / 2 + 3;
  EXPECT_EQ(
      KernelsOf(Weights("w", {96, 4, 1, 1}) + Weights("v", {96, 1, 3, 3}) +
                    R"(Convolution(x, w) -> wide
      Convolution{groups=96,pads=[1]}(wide_f, v) -> filtered
      Pooling{window=[3],strides=[2]}(filtered_f) -> y)",
                1, absl::StrCat("1,4,", rows, ",40")),
      "band_by_band");
}

TEST(QOperator, TheIntegersAreThoseOfTheWrittenSteps) {
  EXPECT_EQ(KernelsOf(R"(const w: i8[3,20,2,2]
      const bias: i32[3] = [-5000,0,7000]
      const factors: f32[3] = [0.0003,0.0005,0.0009]
      sums = IntegerConvolution(x_q, w, x_z, w_z)
      scaled = Dequantize(sums, factors, bias)
      y = Quantize(scaled, one, z))",
                      0),
            "byte_direct");
}

TEST(QOperator, AnEarlierReleasesConvolutionInF64RunsOnIntegers) {
  EXPECT_EQ(KernelsOf(R"(const w: u8[3,20,2,2]
      const zeros: u8[3] = [0,128,255]
      x_c = Dequantize{axis=0}(x_q, one, x_z)
      w_c = Dequantize{axis=0}(w, one, zeros)
      x_d = Cast{to=f64}(x_c)
      w_d = Cast{to=f64}(w_c)
      sums = Convolution{pads=[1]}(x_d, w_d)
      y = Cast{to=i32}(sums))"),
            "byte_direct");
}

TEST(Dynamic, ScaleBiasAndActivationJoinTheProduct) {
  const std::string product = R"(input f: f32[2,5,20]
      const w: i8[20,9]
      const w_s: f32[9]
      const b: f32[9]
      input residual: f32[2,5,9]
      q, q_s, q_z = DynamicQuantize(f)
      sums = IntegerMatMul(q, w, q_z, w_z)
      floats = Cast(sums)
      scales = Elemwise{mode=mul}(q_s, w_s)
      scaled = Elemwise{mode=mul}(floats, scales)
      biased = Elemwise(b, scaled)
  )";
  const std::string kernels =
      "convert_quantized; elementwise_vector; byte_panels";
  EXPECT_EQ(KernelsOf(product + "y = Elemwise{mode=gelu}(biased)"), kernels);
  EXPECT_EQ(KernelsOf(product + "y = Elemwise(residual, biased)"), kernels);
  EXPECT_EQ(KernelsOf(product + "y = Elemwise{mode=mul}(biased, b)"),
            kernels + "; elementwise_vector");
}

TEST(Dynamic, AConvolutionRoundsItsInputOnlyIfItMayAndTheTargetGains) {
  const auto rounds = [](absl::string_view op, const Dims& image,
                         const Dims& filters, DotProduct dot) {
    Graph graph = Must(ParseGraph(
        absl::StrCat("const w_z: i8[] = [0]\n", Weights("w", filters),
                     "input f: f32", ToString(image), "\ny = ", op,
                     "(f, w)\noutput y"),
        BuiltinCatalog()));
    const std::vector<Tensor> inputs = RandomInputs(graph);
    const Tensor exact = Must(RunEagerly(graph, inputs))[0];
    EXPECT_TRUE(Succeeds(ApplyRewrites(BuiltinCatalog(),
                                       {.isa = Isa::kNeon, .dot = dot},
                                       Stage::kFuse, graph)));
    const Tensor y = Must(RunEagerly(graph, inputs))[0];
    double error = 0;
    double signal = 0;
    for (int64_t i = 0; i < y.size(); ++i) {
      error += std::pow(y.DoubleAt(i) - exact.DoubleAt(i), 2);
      signal += std::pow(exact.DoubleAt(i), 2);
    }
    // The noise of 255 steps across uniform numbers is 1/255 of their own.
    EXPECT_LT(std::sqrt(error / signal), 1.2 / 255);
    return graph.outputs()[0].var->producer->op.name() == "IntegerConvolution";
  };
  using enum DotProduct;
  constexpr absl::string_view kMay = "Convolution{may_round_input=true}";
  EXPECT_TRUE(rounds(kMay, {1, 40, 5, 5}, {64, 40, 1, 1}, kSdot));
  EXPECT_TRUE(rounds(kMay, {1, 16, 9, 9}, {16, 16, 3, 3}, kSdot));
  EXPECT_FALSE(rounds("Convolution", {1, 40, 5, 5}, {64, 40, 1, 1}, kSdot));
  EXPECT_FALSE(rounds(kMay, {1, 40, 5, 5}, {64, 40, 1, 1}, kNone));
  EXPECT_FALSE(rounds(kMay, {2, 40, 5, 5}, {64, 40, 1, 1}, kSdot));
  EXPECT_FALSE(rounds(kMay, {1, 40, 5, 5}, {24, 40, 1, 1}, kSdot));
  EXPECT_FALSE(rounds(kMay, {1, 16, 5, 5}, {96, 16, 1, 1}, kSdot));
}

TEST(WeightsOnly, StayInBytes) {
  for (const std::string& layer :
       {Weights("w", {70, 300}) +
            "input f: f32[9,300]\ny = MatMul{transpose_b=true}(f, w)",
        Weights("w", {300, 70}, 1) +
            "input f: f32[1,300]\ninput g: f32[1,70]\nm = MatMul(f, w)\ny = "
            "Elemwise(m, g)",
        Weights("w", {70, 300, 1}) +
            "input f: f32[1,300,11]\ny = Convolution(f, w)",
        Weights("w", {70, 30, 2, 5}) +
            "input f: f32[1,30,8,9]\nconst b: f32[70]\ny = "
            "Convolution{pads=[1],bias=true}(f, w, b)"}) {
    ForEachIsa([&] {
      EXPECT_LT(PlanOf(Spelled(layer), 0)->weight_bytes, 70 * 300 * 5 / 4);
    });
  }
}

TEST(WeightsOnly, AnEmbeddingIsLookedUpBeforeItIsWidened) {
  EXPECT_LT(PlanOf(Spelled(R"(const table: u8[200,50]
      input id: u8[3]
      ids = Cast{to=i64}(id)
      const half: i64[] = [2]
      rows = Elemwise{mode=div}(ids, half)
      floats = Dequantize(table, s, z)
      y = Gather(floats, rows))"),
                   0)
                ->weight_bytes,
            200 * 50 * 5 / 4);
}

TEST(BetweenProducts, AnyFunctionOfOneByteIsATable) {
  EXPECT_EQ(KernelsOf("Elemwise{mode=hard_swish}(r) -> y", 0),
            "elementwise_bytes");
  EXPECT_EQ(KernelsOf(R"(e = Elemwise{mode=erf}(x)
      g = Elemwise(e, one)
      Elemwise{mode=mul}(g, x) -> y)",
                      0),
            "elementwise_bytes");
  EXPECT_EQ(KernelsOf("y = Quantize(r, s, z)", 0), "elementwise_bytes");
}

TEST(BetweenProducts, SumsAndProductsBroadcast) {
  EXPECT_EQ(KernelsOf("sum = Elemwise(x, r)\nElemwise{mode=relu}(sum) -> y"),
            "elementwise_bytes");
  EXPECT_EQ(KernelsOf(R"(input gate_q: u8[1,20,1,1]
      gate = Dequantize(gate_q, x_s, z)
      Elemwise{mode=mul}(gate, r) -> y)"),
            "elementwise_bytes");
}

TEST(BetweenProducts, MovesKeepTheBytes) {
  const auto same_coding = [](absl::string_view lines, double steps = 0) {
    return KernelsOf(absl::StrCat(lines, "\ny = Quantize(moved, x_s, x_z)"),
                     steps);
  };
  EXPECT_EQ(same_coding("moved = Pooling{window=[2]}(x)"), "pool_vector");
  EXPECT_EQ(
      same_coding(
          "moved = Pooling{mode=average_exclude_pad,window=[3],pads=[1]}(x)",
          1),
      "pool_vector");
  EXPECT_EQ(
      same_coding(
          "const pads: i64[8] = [0,0,1,1,0,0,1,1]\nmoved = Pad(x, pads, one)"),
      "pad");
  EXPECT_EQ(same_coding("const by: f32[4] = [1,1,2,2]\nmoved = Resize(x, by)"),
            "resize_channels_first");
  EXPECT_EQ(same_coding("const by: f32[4] = [1,1,1.7,2.3]\nmoved = "
                        "Resize{interpolation=linear}(x, by)",
                        1),
            "resize_channels_first");
  EXPECT_EQ(same_coding("const by: f32[4] = [1,1.3,1.7,2.3]\nmoved = "
                        "Resize{interpolation=cubic}(x, by)",
                        1),
            "resize_channels_first");
}

// With a power of two for a scale, the floats are exact, and many are ties.
TEST(BetweenProducts, AResizeKeepsItsTiesUnderAnOddZeroPoint) {
  EXPECT_EQ(KernelsOf(R"(const by: f32[4] = [1,1,2,2]
      exact = Dequantize(x_q, one, x_z)
      larger = Resize{interpolation=linear,coordinates=asymmetric}(exact, by)
      y = Quantize(larger, one, x_z))",
                      0),
            "resize_channels_first");
}

TEST(BetweenProducts, ProductsWriteIntoAConcatAndRequantizeOnTheWay) {
  EXPECT_EQ(
      KernelsOf(Weights("w", {8, 20, 1, 1}) + Weights("v", {12, 20, 1, 1}) +
                    R"(Convolution(x, w) -> left
      Convolution(x, v) -> right
      both = Concat{axis=1}(left_f, right_f)
      joined = Quantize(both, r_s, x_z)
      y = Pooling{window=[2]}(joined))",
                5),
      "byte_pointwise; byte_pointwise; pool_bytes");
}

TEST(BetweenProducts, AveragesSumIntegers) {
  EXPECT_EQ(
      KernelsOf(
          "Pooling{mode=average,window=[3],strides=[2],pads=[1]}(r) -> y"),
      "byte_depthwise");
  EXPECT_EQ(KernelsOf(Weights("w", {70, 20, 1, 1}) + R"(Convolution(x, w) -> c
      y = Reduce{mode=mean,axes=[2,3]}(c_f))"),
            "byte_pointwise; plane_sums_xnnpack; convert_quantized");
}

TEST(BetweenProducts, ALoneFloatOperatorIsOnePass) {
  EXPECT_EQ(KernelsOf("Elemwise{mode=max}(x, r) -> y", 0), "elementwise_bytes");
  EXPECT_EQ(
      KernelsOf(
          "const slopes: f32[20,1,1]\nElemwise{mode=prelu}(x, slopes) -> y", 0),
      "elementwise_bytes");
  EXPECT_EQ(KernelsOf("Softmax{logarithm=true}(x) -> y"), "elementwise_bytes");
  EXPECT_EQ(
      KernelsOf(
          "const gain: f32[60,70]\nLayerNorm{first_axis=2,has_scale=true}(x, "
          "gain) -> y",
          1, "2,9,60,70"),
      "elementwise_bytes");
}

}  // namespace

}  // namespace tarn::test
