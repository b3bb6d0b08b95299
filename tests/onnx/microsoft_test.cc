// The operators that ONNX Runtime's tools write. Expected values are those of
// ONNX Runtime 1.32 for the same node, unless a test says otherwise.

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "tests/engine/io/onnx_writer.h"
#include "tests/onnx/expect_node.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using enum DType;

constexpr int64_t kOpset = 17;

onnx::Node Microsoft(const std::string& text,
                     const std::vector<onnx::Attribute>& attributes = {}) {
  onnx::Node node = NodeOf(text, attributes);
  node.set_domain("com.microsoft");
  return node;
}

void Expect(const onnx::Node& node, const std::vector<Tensor>& inputs,
            const std::vector<Tensor>& expected) {
  ExpectOutputs(kOpset, node, inputs, expected);
}

Tensor Wave(DimsView dims, int phase) {
  std::vector<double> values(ElementCount(dims));
  for (int i = 0; i < std::ssize(values); ++i)
    values[i] = std::sin(1.7 * i + phase);
  return F32(dims, values);
}

Tensor Bytes(DType dtype, DimsView dims, int first) {
  std::vector<double> values(ElementCount(dims));
  for (int i = 0; i < std::ssize(values); ++i) {
    const int byte = (37 * i + first) % 256;
    values[i] = dtype == kI8 && byte > 127 ? byte - 256 : byte;
  }
  return MakeTensor(dtype, dims, values);
}

Tensor Scale(double value) { return F32({}, {value}); }
Tensor U8(double value) { return MakeTensor(kU8, {}, {value}); }
Tensor I8(double value) { return MakeTensor(kI8, {}, {value}); }

// ---- Answers ----

TEST(QLinear, AddsAndMultipliesWithBroadcasting) {
  Expect(Microsoft("y = QLinearAdd a b c d e f g h"),
         {Bytes(kU8, {2, 3}, 5), Scale(0.02), U8(120), Bytes(kU8, {3}, 90),
          Scale(0.03), U8(100), Scale(0.017), U8(110)},
         {MakeTensor(kU8, {2, 3}, {0, 66, 175, 88, 196, 255})});
  Expect(Microsoft("y = QLinearMul a b c d e f g h"),
         {Bytes(kI8, {2, 3}, 5), Scale(0.02), I8(-3), Bytes(kI8, {2, 1}, 200),
          Scale(0.03), I8(7), Scale(0.023), I8(-10)},
         {MakeTensor(kI8, {2, 3}, {-23, -84, -128, -91, 58, 33})});
}

TEST(QLinear, TakesAMissingZeroPointAsZero) {
  Expect(Microsoft("y = QLinearSigmoid a b _ c _"),
         {Bytes(kI8, {6}, 5), Scale(0.03), Scale(0.008)},
         {MakeTensor(kI8, {6}, {67, 97, 114, 121, 5, 15})});
  Expect(Microsoft("y = QLinearLeakyRelu a b c d _",
                   {FloatAttribute("alpha", 0.3F)}),
         {Bytes(kI8, {6}, 5), F32({1}, {0.03}), MakeTensor(kI8, {1}, {9}),
          Scale(0.023)},
         {MakeTensor(kI8, {6}, {-2, 43, 91, 127, -44, -29})});
}

TEST(QLinear, BringsPartsToTheScaleOfTheResult) {
  Expect(Microsoft("y = QLinearConcat a b c d e f g h",
                   {IntAttribute("axis", -1)}),
         {Scale(0.03), U8(100), Bytes(kU8, {2, 1}, 5), Scale(0.02), U8(120),
          Bytes(kU8, {2, 2}, 90), Scale(0.04), U8(130)},
         {MakeTensor(kU8, {2, 3}, {23, 47, 96, 48, 145, 195})});
  Expect(Microsoft("y = QLinearWhere a b c d e f g h i"),
         {MakeTensor(kBool, {2, 1}, {1, 0}), Bytes(kU8, {2, 3}, 5), Scale(0.02),
          U8(120), Bytes(kU8, {3}, 90), Scale(0.04), U8(130), Scale(0.03),
          U8(100)},
         {MakeTensor(kU8, {2, 3}, {23, 48, 73, 47, 96, 145})});
}

TEST(QLinearSoftmax, FollowsTheOpsetInItsAttribute) {
  Expect(Microsoft("y = QLinearSoftmax a b c d e",
                   {IntAttribute("opset", 13), IntAttribute("axis", 1)}),
         {Bytes(kU8, {1, 2, 3}, 5), Scale(0.02), U8(120), Scale(0.00390625),
          U8(0)},
         {MakeTensor(kU8, {1, 2, 3}, {25, 25, 25, 231, 231, 231})});
  Expect(Microsoft("y = QLinearSoftmax a b c d e",
                   {IntAttribute("opset", 11), IntAttribute("axis", 1)}),
         {Bytes(kU8, {1, 2, 3}, 5), Scale(0.02), U8(120), Scale(0.00390625),
          U8(0)},
         {MakeTensor(kU8, {1, 2, 3}, {3, 7, 15, 31, 65, 135})});
  Expect(Microsoft("y = QLinearSoftmax a b c d e", {IntAttribute("opset", 11)}),
         {Bytes(kU8, {1, 2, 3}, 5), Scale(0.02), U8(120), Scale(0.00390625),
          U8(0)},
         {MakeTensor(kU8, {1, 2, 3}, {34, 72, 150, 34, 72, 150})});
}

TEST(QLinearPools, TakeChannelsFirstOrLast) {
  Expect(Microsoft("y = QLinearAveragePool a b c d e",
                   {IntsAttribute("kernel_shape", {2, 2}),
                    IntsAttribute("pads", {1, 0, 0, 0}),
                    IntAttribute("count_include_pad", 0),
                    IntAttribute("channels_last", 0)}),
         {Bytes(kU8, {1, 2, 3, 2}, 5), Scale(0.02), U8(120), Scale(0.017),
          U8(110)},
         {MakeTensor(kU8, {1, 2, 3, 1}, {0, 40, 127, 107, 75, 87})});
  Expect(
      Microsoft("y = QLinearGlobalAveragePool a b c d e",
                {IntAttribute("channels_last", 0)}),
      {Bytes(kI8, {1, 2, 4, 3}, 5), Scale(0.02), I8(4), Scale(0.007), I8(-9)},
      {MakeTensor(kI8, {1, 2, 1, 1}, {27, 15})});
  Expect(Microsoft("y = QLinearAveragePool a b c d e",
                   {IntsAttribute("kernel_shape", {2, 2}),
                    IntsAttribute("pads", {1, 0, 0, 0}),
                    IntAttribute("count_include_pad", 1),
                    IntAttribute("channels_last", 1)}),
         {Bytes(kU8, {1, 2, 3, 2}, 5), Scale(0.02), U8(120), Scale(0.017),
          U8(110)},
         {MakeTensor(kU8, {1, 2, 2, 2}, {64, 86, 108, 129, 74, 42, 85, 129})});
  Expect(
      Microsoft("y = QLinearGlobalAveragePool a b c d e",
                {IntAttribute("channels_last", 1)}),
      {Bytes(kI8, {1, 2, 4, 3}, 5), Scale(0.02), I8(4), Scale(0.007), I8(-9)},
      {MakeTensor(kI8, {1, 1, 1, 3}, {7, 21, 35})});
}

// ONNX Runtime's answer for AveragePool. For QLinearAveragePool it halves
// the 60.
TEST(QLinearAveragePool, DoesNotCountWhatCeilModeAdds) {
  Expect(Microsoft("y = QLinearAveragePool a b c b c",
                   {IntsAttribute("kernel_shape", {2}),
                    IntsAttribute("strides", {2}), IntAttribute("ceil_mode", 1),
                    IntAttribute("count_include_pad", 1)}),
         {MakeTensor(kU8, {1, 1, 3}, {10, 20, 60}), Scale(1), U8(0)},
         {MakeTensor(kU8, {1, 1, 2}, {15, 60})});
}

TEST(MicrosoftConversions, TakeSixteenBitsAlongAnAxis) {
  Expect(Microsoft("y = QuantizeLinear a b c", {IntAttribute("axis", 0)}),
         {Wave({2, 2}, 1), F32({2}, {0.001, 2e-05}),
          MakeTensor(kI16, {2}, {5, -7})},
         {MakeTensor(kI16, {2, 2}, {846, 432, -32768, -9115})});
  Expect(Microsoft("y = DequantizeLinear a b c", {IntAttribute("axis", 1)}),
         {MakeTensor(kI16, {2, 2}, {-30000, 4, 5, 30000}),
          F32({2}, {0.5, 0.25}), MakeTensor(kI16, {2}, {5, -7})},
         {F32({2, 2}, {-15002.5, 2.75, 0, 7501.75})});
}

TEST(QGemm, GivesBytesOrFloats) {
  Expect(Microsoft("y = QGemm a b c d e f g h i",
                   {IntAttribute("transB", 1), FloatAttribute("alpha", 0.7F)}),
         {Bytes(kU8, {2, 3}, 5), Scale(0.02), U8(120), Bytes(kI8, {2, 3}, 200),
          F32({2}, {0.01, 0.02}), MakeTensor(kI8, {2}, {3, -4}),
          MakeTensor(kI32, {2}, {900, -2000}), Scale(0.03), U8(110)},
         {MakeTensor(kU8, {2, 2}, {151, 5, 117, 38})});
  Expect(Microsoft("y = QGemm a b c d e f", {IntAttribute("transA", 1)}),
         {Bytes(kU8, {3, 2}, 5), Scale(0.02), U8(120), Bytes(kU8, {3, 2}, 200),
          Scale(0.01), U8(99)},
         {F32({2, 2}, {-1.705, -2.6152, -1.6088, -1.6976})});
}

TEST(QGemm, BroadcastsC) {
  Expect(Microsoft("y = QGemm a b c d e f g"),
         {Bytes(kU8, {2, 3}, 5), Scale(0.02), U8(120), Bytes(kU8, {3, 2}, 200),
          Scale(0.01), U8(99), MakeTensor(kI32, {1, 2}, {900, -2000})},
         {F32({2, 2}, {-0.822, -3.1336, -0.5334, -0.3808})});
  Expect(Microsoft("y = QGemm a b c d e f g"),
         {Bytes(kU8, {2, 3}, 5), Scale(0.02), U8(120), Bytes(kU8, {3, 2}, 200),
          Scale(0.01), U8(99), MakeTensor(kI32, {2, 1}, {900, -2000})},
         {F32({2, 2}, {-0.822, -2.5536, -1.1134, -0.3808})});
}

TEST(IntegerProducts, ScaleEachColumnAndAddTheBias) {
  Expect(Microsoft("y = DynamicQuantizeMatMul a b c d e"),
         {Wave({2, 1, 3}, 1), Bytes(kU8, {3, 2}, 200), F32({2}, {0.01, 0.02}),
          MakeTensor(kU8, {2}, {99, 130}), Wave({2}, 2)},
         {F32({2, 1, 2}, {1.478434, 0.6469811, -0.08221775, -2.423848})});
  Expect(Microsoft("y = DynamicQuantizeMatMul a b c"),
         {Wave({3}, 1), Bytes(kI8, {3, 2}, 200), Scale(0.01)},
         {F32({2}, {-1.268652, 1.281168})});
  Expect(Microsoft("y = MatMulIntegerToFloat a b c d e _ f"),
         {Bytes(kU8, {2, 3}, 5), Bytes(kI8, {3, 2}, 200), Scale(0.02),
          F32({2}, {0.01, 0.02}), U8(120), Wave({2}, 2)},
         {F32({2, 2}, {1.162097, 0.7109639, 2.360897, -3.329436})});
}

// The answers are those of ONNX Runtime's LSTM on the dequantized weights.
TEST(DynamicQuantizeLstm, IsAnLstmOnDequantizedWeights) {
  Expect(
      Microsoft("y _ z = DynamicQuantizeLSTM a b c d _ _ _ _ e f g h",
                {IntAttribute("hidden_size", 2),
                 StringAttribute("direction", "bidirectional")}),
      {Wave({2, 1, 3}, 1), Bytes(kI8, {2, 3, 8}, 5), Bytes(kI8, {2, 2, 8}, 90),
       Wave({2, 16}, 2), F32({2}, {0.01, 0.02}), MakeTensor(kI8, {2}, {3, -4}),
       F32({2}, {0.02, 0.005}), MakeTensor(kI8, {2}, {0, 9})},
      {F32({2, 2, 1, 2}, {-0.1962349, 0.0898495, 0.3150857, -0.06514871,
                          0.06482355, 0.1113346, -0.0146001, -0.1616971}),
       F32({2, 1, 2}, {0.09605354, 0.1686452, 0.6546354, -0.4838637})});
  Expect(
      Microsoft("y _ z = DynamicQuantizeLSTM a b c d _ _ _ _ e f g h",
                {IntAttribute("hidden_size", 2)}),
      {Wave({2, 1, 3}, 1), Bytes(kU8, {1, 3, 8}, 5), Bytes(kU8, {1, 2, 8}, 90),
       Wave({1, 16}, 2),
       F32({1, 8}, {0.002, 0.004, 0.006, 0.008, 0.01, 0.012, 0.014, 0.016}),
       Bytes(kU8, {1, 8}, 20), F32({1}, {0.01}), MakeTensor(kU8, {1}, {128})},
      {F32({2, 1, 1, 2}, {0.1439387, 0.06274437, -0.137225, 0.1782688}),
       F32({1, 1, 2}, {-0.3531871, 0.2040357})});
}

TEST(FusedConv, AddsZBeforeTheActivation) {
  Expect(Microsoft("y = FusedConv a b c d",
                   {StringAttribute("activation", "LeakyRelu"),
                    FloatsAttribute("activation_params", {0.2})}),
         {Wave({1, 2, 3}, 1), Wave({2, 2, 2}, 2), Wave({2}, 3),
          Wave({1, 2, 2}, 4)},
         {F32({1, 2, 2}, {0.7916994, -0.06863572, 1.050859, -0.00489552})});
  Expect(Microsoft("y = FusedConv a b _ c"),
         {Wave({1, 2, 3}, 1), Wave({2, 2, 2}, 2), Wave({1, 2, 2}, 4)},
         {F32({1, 2, 2}, {0.6505794, -0.4842986, 2.050782, 0.9754456})});
}

TEST(FusedConv, KnowsEachActivation) {
  Expect(
      Microsoft("y = FusedConv a b", {StringAttribute("activation", "Relu")}),
      {F32({1, 1, 3}, {-2, 0.5, 3}), F32({1, 1, 1}, {1})},
      {F32({1, 1, 3}, {0, 0.5, 3})});
  Expect(Microsoft("y = FusedConv a b",
                   {StringAttribute("activation", "Sigmoid")}),
         {F32({1, 1, 3}, {-2, 0.5, 3}), F32({1, 1, 1}, {1})},
         {F32({1, 1, 3}, {0.1192029, 0.6224593, 0.9525741})});
  Expect(
      Microsoft("y = FusedConv a b", {StringAttribute("activation", "Tanh")}),
      {F32({1, 1, 3}, {-2, 0.5, 3}), F32({1, 1, 1}, {1})},
      {F32({1, 1, 3}, {-0.9640276, 0.4621172, 0.9950547})});
  Expect(Microsoft("y = FusedConv a b",
                   {StringAttribute("activation", "HardSwish")}),
         {F32({1, 1, 3}, {-2, 0.5, 3}), F32({1, 1, 1}, {1})},
         {F32({1, 1, 3}, {-0.3333333, 0.2916667, 3})});
  Expect(Microsoft("y = FusedConv a b",
                   {StringAttribute("activation", "Clip"),
                    FloatsAttribute("activation_params", {-0.5, 2})}),
         {F32({1, 1, 3}, {-2, 0.5, 3}), F32({1, 1, 1}, {1})},
         {F32({1, 1, 3}, {-0.5, 0.5, 2})});
  Expect(Microsoft("y = FusedConv a b",
                   {StringAttribute("activation", "HardSigmoid"),
                    FloatsAttribute("activation_params", {0.3, 0.4})}),
         {F32({1, 1, 3}, {-2, 0.5, 3}), F32({1, 1, 1}, {1})},
         {F32({1, 1, 3}, {0, 0.55, 1})});
}

TEST(FusedGemm, KeepsItsOwnAlphaApartFromTheActivations) {
  Expect(Microsoft("y = FusedGemm a b c",
                   {IntAttribute("transA", 1), IntAttribute("transB", 1),
                    FloatAttribute("alpha", 0.5F), FloatAttribute("beta", 2.0F),
                    StringAttribute("activation", "HardSigmoid"),
                    FloatAttribute("activation_alpha", 0.1F),
                    FloatAttribute("activation_beta", 0.4F)}),
         {Wave({3, 2}, 1), Wave({2, 3}, 2), Wave({2}, 3)},
         {F32({2, 2}, {0.4531091, 0.1589345, 0.4553843, 0.2135707})});
  Expect(Microsoft("y = FusedGemm a b",
                   {StringAttribute("activation", "Selu"),
                    FloatAttribute("activation_alpha", 1.2F),
                    FloatAttribute("activation_gamma", 0.8F)}),
         {Wave({2, 3}, 1), Wave({3, 2}, 2)},
         {F32({2, 2}, {-0.1100239, 0.5622603, -0.6001464, 0.7124268})});
}

TEST(FusedMatMul, TransposesMatricesAndBatches) {
  Expect(Microsoft("y = FusedMatMul a b",
                   {IntAttribute("transA", 1), IntAttribute("transB", 1),
                    FloatAttribute("alpha", 0.3F)}),
         {Wave({2, 3, 1}, 1), Wave({2, 3}, 2)},
         {F32({2, 1, 2}, {0.3822211, 0.5101526, -0.190989, 0.1552153})});
  Expect(Microsoft("y = FusedMatMul a b",
                   {IntAttribute("transA", 1), IntAttribute("transBatchA", 1),
                    IntAttribute("transBatchB", 1)}),
         {Wave({3, 2, 1, 1}, 1), Wave({3, 2, 1, 2}, 2)},
         {F32({2, 1, 1, 2}, {0.3161356, -0.6070395, -0.2762715, 0.06225165})});
  Expect(Microsoft("y = FusedMatMul a b", {IntAttribute("transA", 1)}),
         {Wave({3}, 1), Wave({3, 2}, 2)}, {F32({2}, {-0.1217251, 0.7028253})});
}

TEST(MicrosoftGelus, AreExactOrApproximate) {
  Expect(Microsoft("y = Gelu a"), {F32({3}, {-2.5, -0.5, 2})},
         {F32({3}, {-0.0155241, -0.1542688, 1.9545})});
  Expect(Microsoft("y = BiasGelu a b"),
         {F32({3}, {-2.5, -0.5, 2}), Wave({3}, 1)},
         {F32({3}, {-0.08061339, -0.03420801, 0.8940448})});
  Expect(Microsoft("y = FastGelu a"), {F32({3}, {-2.5, -0.5, 2})},
         {F32({3}, {-0.0150843, -0.154286, 1.954598})});
  Expect(Microsoft("y = FastGelu a b"),
         {F32({3}, {-2.5, -0.5, 2}), Wave({3}, 1)},
         {F32({3}, {-0.08076963, -0.03420803, 0.8938753})});
  Expect(Microsoft("y = QuickGelu a"), {F32({3}, {-2.5, -0.5, 2})},
         {F32({3}, {-0.03498621, -0.1496116, 1.935659})});
  Expect(Microsoft("y = QuickGelu a", {FloatAttribute("alpha", 1.0F)}),
         {F32({3}, {-2.5, -0.5, 2})},
         {F32({3}, {-0.1896454, -0.1887704, 1.761594})});
}

TEST(SkipNormalizations, AlsoGiveTheSum) {
  Expect(Microsoft("y _ _ z = SkipLayerNormalization a b c d e",
                   {FloatAttribute("epsilon", 0.1F)}),
         {Wave({2, 1, 3}, 1), Wave({1, 3}, 2), Wave({3}, 3), Wave({3}, 4),
          Wave({3}, 5)},
         {F32({2, 1, 3}, {-0.6246268, -0.84793, 0.7548996, -0.8675888,
                          -1.702755, 0.855922}),
          F32({2, 1, 3}, {0.7918441, 0.3023937, -0.8697678, -0.2317894,
                          0.8735571, 0.00668323})});
  Expect(Microsoft("y _ _ z = SkipSimplifiedLayerNormalization a b c d"),
         {Wave({1, 3}, 1), Wave({1, 3}, 2), Wave({3}, 3), Wave({3}, 5)},
         {F32({1, 3}, {0.1593674, -0.4312316, -0.1445719}),
          F32({1, 3}, {0.7918441, 0.3023937, -0.8697678})});
}

TEST(SkipNormalizations, HaveATinyEpsilonByDefault) {
  Expect(Microsoft("y = SkipLayerNormalization a a b"),
         {F32({1, 3}, {0.001, -0.002, 0.0005}), Wave({3}, 3)},
         {F32({1, 3}, {0.1254558, 1.396894, 0.05920704})});
}

TEST(SimplifiedLayerNormalization, IsInTheStandardDomain) {
  Expect(NodeOf("y = SimplifiedLayerNormalization a b",
                {IntAttribute("axis", 1), FloatAttribute("epsilon", 0.1F)}),
         {Wave({1, 2, 2}, 1), Wave({2, 2}, 2)},
         {F32({1, 2, 2}, {1.024886, -0.3033096, 0.9849927, -0.1778683})});
}

TEST(EmbedLayerNormalization, SumsThreeTablesAndCountsTokens) {
  Expect(Microsoft("y n z = EmbedLayerNormalization a b c d e f g h",
                   {FloatAttribute("epsilon", 0.1F)}),
         {MakeTensor(kI32, {2, 2}, {3, 0, 1, 2}),
          MakeTensor(kI32, {2, 2}, {0, 1, 1, 0}), Wave({4, 3}, 1),
          Wave({3, 3}, 2), Wave({2, 3}, 3), Wave({3}, 4), Wave({3}, 5),
          MakeTensor(kI32, {2, 2}, {1, 1, 1, 0})},
         {F32({2, 2, 3}, {-1.591297, 1.152261, 1.323413, -1.780657, 0.2827738,
                          -0.3204403, -1.841953, 0.3752805, -0.2422599,
                          -0.7610599, 0.5133263, 1.266596}),
          MakeTensor(kI32, {2}, {2, 1}),
          F32({2, 2, 3}, {0.4923652, -2.280746, 0.09535814, 2.54033, 0.6458179,
                          -2.70675, 1.697025, 0.1022281, -1.723368, -0.1090887,
                          -0.08753157, 0.1316446})});
  Expect(
      Microsoft("y n = EmbedLayerNormalization a _ b c _ d e _ f",
                {IntAttribute("mask_index_type", 0)}),
      {MakeTensor(kI32, {2, 2}, {3, 0, 1, 2}), Wave({4, 3}, 1), Wave({3, 3}, 2),
       Wave({3}, 4), Wave({3}, 5), MakeTensor(kI32, {1, 2}, {2, 0})},
      {F32({2, 2, 3},
           {0.04170752, 0.2801218, 1.839302, -1.905681, 0.4347566, -0.2208737,
            -0.2348129, -0.3552536, 0.4740118, -0.8463525, 1.034602, 2.016022}),
       MakeTensor(kI32, {2}, {0, 0})});
  Expect(
      Microsoft(
          "y z = QEmbedLayerNormalization a b c d e f g h i j k l m n o p q r",
          {FloatAttribute("epsilon", 0.1F)}),
      {MakeTensor(kI32, {2, 2}, {3, 0, 1, 2}),
       MakeTensor(kI32, {2, 2}, {0, 1, 1, 0}), Bytes(kU8, {4, 3}, 5),
       Bytes(kU8, {3, 3}, 90), Bytes(kU8, {2, 3}, 200), Bytes(kU8, {3}, 150),
       Bytes(kU8, {3}, 70), MakeTensor(kI32, {2, 2}, {1, 1, 1, 0}), Scale(0.01),
       Scale(0.02), Scale(0.03), Scale(0.015), Scale(0.005), U8(120), U8(100),
       U8(130), U8(90), U8(110)},
      {F32({2, 2, 3},
           {-0.06485033, 1.630117, -2.40447, -0.5614871, 1.927954, -1.706759,
            -1.28587, -0.01500005, 2.595109, 0.4650453, 0.9627625, -2.665991}),
       MakeTensor(kI32, {2}, {2, 1})});
}

TEST(MicrosoftAttention, TakesEachFormOfMask) {
  Expect(Microsoft("y = Attention a b c", {IntAttribute("num_heads", 2)}),
         {Wave({2, 2, 3}, 1), Wave({3, 12}, 2), Wave({12}, 3)},
         {F32({2, 2, 4},
              {-0.9845306, -2.281802, 1.573015, 1.873521, -1.137006, -1.922593,
               1.641325, 1.446356, -1.125885, 1.244465, 0.8200586, -1.464263,
               -0.94822, 1.156088, 0.6590487, -1.330904})});
  Expect(Microsoft("y = Attention a b c d", {IntAttribute("num_heads", 2)}),
         {Wave({2, 2, 3}, 1), Wave({3, 12}, 2), Wave({12}, 3),
          MakeTensor(kI32, {2}, {2, 1})},
         {F32({2, 2, 4},
              {-0.9845306, -2.281802, 1.573015, 1.873521, -1.137006, -1.922593,
               1.641325, 1.446356, -1.341181, 1.351561, 0.9928991, -1.60742,
               -1.341181, 1.351561, 0.9928991, -1.60742})});
  Expect(Microsoft("y = Attention a b c d", {IntAttribute("num_heads", 2)}),
         {Wave({2, 2, 3}, 1), Wave({3, 12}, 2), Wave({12}, 3),
          MakeTensor(kI32, {2, 2}, {1, 1, 0, 1})},
         {F32({2, 2, 4},
              {-0.9845306, -2.281802, 1.573015, 1.873521, -1.137006, -1.922593,
               1.641325, 1.446356, -0.2049946, 0.7863818, 0.002352655,
               -0.7869881, -0.2049946, 0.7863818, 0.002352655, -0.7869881})});
  Expect(Microsoft("y = Attention a b c d", {IntAttribute("num_heads", 2)}),
         {Wave({2, 2, 3}, 1), Wave({3, 12}, 2), Wave({12}, 3),
          MakeTensor(kI32, {2, 2, 2}, {1, 0, 1, 1, 0, 1, 1, 0})},
         {F32({2, 2, 4},
              {-0.9705948, -2.314632, 1.56705, 1.91082, -1.137006, -1.922593,
               1.641325, 1.446356, -0.2049946, 0.7863818, 0.002352655,
               -0.7869881, -1.341181, 1.351561, 0.9928991, -1.60742})});
}

TEST(MicrosoftAttention, OnlyPenalizesHiddenKeys) {
  Expect(Microsoft("y = Attention a b c d",
                   {IntAttribute("num_heads", 2),
                    FloatAttribute("mask_filter_value", -2.0F),
                    FloatAttribute("scale", 0.3F)}),
         {Wave({2, 2, 3}, 1), Wave({3, 12}, 2), Wave({12}, 3),
          MakeTensor(kI32, {2}, {0, 1})},
         {F32({2, 2, 4},
              {-1.093673, -2.024679, 1.616945, 1.598812, -1.261666, -1.628914,
               1.686534, 1.163644, -1.263832, 1.313084, 0.9281032, -1.553752,
               -1.234828, 1.298657, 0.9015676, -1.531774})});
}

TEST(MicrosoftAttention, TakesWiderValuesAndABiasOnTheScores) {
  Expect(Microsoft("y = Attention a b c d _ e",
                   {IntAttribute("num_heads", 2),
                    IntsAttribute("qkv_hidden_sizes", {2, 2, 4})}),
         {Wave({1, 3, 3}, 1), Wave({3, 8}, 2), Wave({8}, 3),
          MakeTensor(kI32, {1}, {2}), Wave({1, 2, 3, 3}, 4)},
         {F32({1, 3, 4}, {-0.7222432, -1.590475, 0.549499, 1.599473, 0.4629076,
                          -1.8777, 0.8972709, 1.419958, 0.8545613, -1.972619,
                          0.6714172, 1.536541})});
}

TEST(MicrosoftAttention, ContinuesFromThePast) {
  Expect(Microsoft(
             "y z = Attention a b c _ d",
             {IntAttribute("num_heads", 2), IntAttribute("unidirectional", 1)}),
         {Wave({1, 2, 3}, 1), Wave({3, 6}, 2), Wave({6}, 3),
          Wave({2, 1, 2, 1, 1}, 4)},
         {F32({1, 2, 2}, {0.9198127, -0.1498855, 0.635488, -0.0720669}),
          F32({2, 1, 2, 3, 1}, {-0.7568025, -1.076543, 0.3184085, -0.5506855,
                                0.4906144, -0.2137678, 0.8987081, 0.9501166,
                                -0.2633229, 0.3190984, -0.735449, 0.2816232})});
}

TEST(QAttention, ProjectsBytes) {
  Expect(Microsoft("y = QAttention a b c d e f g h",
                   {IntAttribute("num_heads", 1)}),
         {Bytes(kU8, {2, 2, 3}, 5), Bytes(kU8, {3, 6}, 90), Wave({6}, 3),
          Scale(0.01), Scale(0.005), MakeTensor(kI32, {2}, {2, 1}), U8(120),
          U8(130)},
         {F32({2, 2, 2}, {-0.8342927, -0.6462784, -0.9130453, -0.6735936,
                          -0.3530791, -2.379652, -0.3530791, -2.379652})});
}

// ONNX Runtime gives NaN here. Tarn's Attention has zeros for such a query.
TEST(MicrosoftAttention, GivesZerosIfAnInfinitePenaltyHidesEveryKey) {
  Expect(Microsoft("y = Attention a b _ c",
                   {IntAttribute("num_heads", 1),
                    FloatAttribute("mask_filter_value",
                                   -std::numeric_limits<float>::infinity())}),
         {F32({2, 1, 1}, {1, 2}), F32({1, 3}, {1, 1, 5}),
          MakeTensor(kI32, {2}, {0, 1})},
         {F32({2, 1, 1}, {0, 10})});
}

// ---- Plans ----

// The steps of the plan for nodes that make y from the inputs and constants.
std::vector<std::string> StepsOf(const std::vector<onnx::ValueInfo>& inputs,
                                 const std::vector<onnx::Node>& nodes,
                                 const std::vector<onnx::Tensor>& constants) {
  onnx::Model model = ModelOf(GraphOf(inputs, nodes, "y", constants), 20);
  ImportDomain("com.microsoft", model);
  const auto plan = Must(Must(Load(model)).MakePlan({}));
  std::vector<std::string> steps;
  steps.reserve(plan->steps.size());
  for (const Step& step : plan->steps)
    steps.push_back(step.op_with_parameters + " by " + step.kernel);
  return steps;
}

TEST(FusedConv, IsOneStepLikeItsParts) {
  const std::vector inputs = {Input("x", {1, 16, 4, 4}),
                              Input("z", {1, 16, 4, 4})};
  const std::vector constants = {Initializer("w", Wave({16, 16, 1, 1}, 1)),
                                 Initializer("b", Wave({16}, 2))};
  const auto steps =
      StepsOf(inputs,
              {Microsoft("y = FusedConv x w b z",
                         {StringAttribute("activation", "Relu")})},
              constants);
  EXPECT_EQ(steps, StepsOf(inputs,
                           {NodeOf("p = Conv x w b"), NodeOf("s = Add p z"),
                            NodeOf("y = Relu s")},
                           constants));
  EXPECT_THAT(steps, testing::Contains(testing::HasSubstr(
                         "bias=true, residual=true, activation=clamp")));
}

TEST(MicrosoftTransformers, FuseAgainIntoProductsAndNormalizations) {
  using testing::HasSubstr;
  EXPECT_THAT(StepsOf({Input("x", {1, 4, 16})},
                      {NodeOf("p = MatMul x w"), Microsoft("g = BiasGelu p b"),
                       NodeOf("q = MatMul g w"),
                       Microsoft("y = SkipLayerNormalization q x b b b")},
                      {Initializer("w", Wave({16, 16}, 1)),
                       Initializer("b", Wave({16}, 2))}),
              testing::ElementsAre(HasSubstr("bias=true, activation=gelu"),
                                   HasSubstr("bias=true, residual=true"),
                                   HasSubstr("has_scale=true, has_bias=true")));
}

TEST(MicrosoftAttention, DoesNotLookForQueriesThatSeeNoKey) {
  constexpr int kOnnxI32 = 6;
  const auto steps = StepsOf(
      {Input("x", {2, 4, 16}), Input("m", {2, 4}, kOnnxI32)},
      {Microsoft("y = Attention x w b m", {IntAttribute("num_heads", 2)})},
      {Initializer("w", Wave({16, 48}, 1)), Initializer("b", Wave({48}, 2))});
  EXPECT_THAT(steps, testing::Contains(testing::StartsWith("Softmax")));
  EXPECT_THAT(steps,
              testing::Not(testing::Contains(testing::StartsWith("Reduce"))));
}

// ---- Refusals ----

testing::AssertionResult Refuses(const onnx::Node& node,
                                 const std::vector<Tensor>& inputs,
                                 absl::string_view text) {
  return Fails(EvaluateNode(kOpset, node, inputs), text);
}

TEST(MicrosoftAttention, RefusesByNameWhatItDoesNotHonour) {
  const onnx::Attribute heads = IntAttribute("num_heads", 2);
  const auto with = [](DimsView mask) {
    return std::vector{
        Wave({1, 2, 3}, 1), Wave({3, 12}, 2),
        MakeTensor(kI32, mask, std::vector<double>(ElementCount(mask), 1))};
  };
  for (const char* name :
       {"do_rotary", "rotary_embedding_dim", "past_present_share_buffer"}) {
    EXPECT_TRUE(
        Refuses(Microsoft("y = Attention a b", {heads, IntAttribute(name, 1)}),
                with({1}), name));
  }
  EXPECT_TRUE(Refuses(Microsoft("y = Attention a b _ _ _ _ c", {heads}),
                      with({1}), "past_sequence_length"));
  const onnx::Node masked = Microsoft("y = Attention a b _ c", {heads});
  EXPECT_TRUE(Refuses(masked, with({1, 1, 2, 2}), "mask_index"));
  // The form with a start as well as an end for each item.
  EXPECT_TRUE(Refuses(masked, with({2}), "mask_index"));
  EXPECT_TRUE(Fails(EvaluateNode(kOpset, masked, with({2}), "ranks"), "[2]"));
  EXPECT_TRUE(Refuses(Microsoft("y = Attention a b"), with({1}), "num_heads"));
  EXPECT_TRUE(
      Refuses(Microsoft("y = Attention a b",
                        {heads, IntsAttribute("qkv_hidden_sizes", {6, 6})}),
              with({1}), "qkv_hidden_sizes"));
}

TEST(FusedProducts, RefuseUnknownActivationsAndStrayParameters) {
  const std::vector matrix = {Wave({2, 2}, 1)};
  const onnx::Attribute relu = StringAttribute("activation", "Relu");
  EXPECT_TRUE(Refuses(Microsoft("y = FusedGemm a a",
                                {StringAttribute("activation", "ScaledTanh")}),
                      matrix, "ScaledTanh"));
  EXPECT_TRUE(Refuses(Microsoft("y = FusedGemm a a",
                                {relu, FloatAttribute("activation_alpha", 2)}),
                      matrix, "activation_alpha"));
  const std::vector image = {Wave({1, 1, 2}, 1)};
  EXPECT_TRUE(Refuses(
      Microsoft("y = FusedConv a a", {StringAttribute("activation", "Elu")}),
      image, "Elu"));
  EXPECT_TRUE(Refuses(
      Microsoft("y = FusedConv a a", {StringAttribute("activation", "Clip")}),
      image, "activation_params must hold 2 numbers"));
}

TEST(MicrosoftNormalizations, RefuseToGiveStatistics) {
  const std::vector inputs = {Wave({1, 2}, 1), Wave({2}, 2)};
  EXPECT_TRUE(Refuses(Microsoft("y mean = SkipLayerNormalization a a b"),
                      inputs, "does not give output 1, \"mean\""));
  EXPECT_TRUE(Refuses(NodeOf("y inverse = SimplifiedLayerNormalization a b"),
                      inputs, "does not give output 1, \"inverse\""));
}

TEST(EmbedLayerNormalization, RefusesMissingTablesAndTooLongASequence) {
  const std::vector inputs = {MakeTensor(kI32, {1, 2}, {0, 0}), Wave({1, 3}, 1),
                              Wave({3}, 2)};
  EXPECT_TRUE(Refuses(Microsoft("y = EmbedLayerNormalization a _ b _ _ c c"),
                      inputs, "position_embedding, is missing"));
  EXPECT_TRUE(Refuses(Microsoft("y = EmbedLayerNormalization a a b b _ c c"),
                      inputs, "segment_ids and segment_embedding"));
  EXPECT_TRUE(Refuses(Microsoft("y = EmbedLayerNormalization a _ b b _ c c"),
                      inputs, "index 1"));
}

TEST(QuantizedOperators, RefuseMissingOrMisshapenParameters) {
  const std::vector inputs = {Bytes(kU8, {2, 2}, 5), Scale(0.5), U8(3),
                              F32({2}, {1, 2})};
  EXPECT_TRUE(Refuses(Microsoft("y = QLinearSigmoid a d c b c"), inputs,
                      "input 1, a scale, must be one number"));
  EXPECT_TRUE(Refuses(Microsoft("y = QLinearAdd a b c a b c"), inputs,
                      "input 6, a scale, is missing"));
  EXPECT_TRUE(Refuses(Microsoft("y = QLinearAdd a b c _ b c b c"), inputs,
                      "input 3, an operand, is missing"));
  EXPECT_TRUE(Refuses(
      Microsoft("y = QLinearConcat b c a b c a", {IntAttribute("axis", 0)}),
      inputs, "3 for each part"));
  EXPECT_TRUE(
      Refuses(Microsoft("y = QLinearSoftmax a b c b c"), inputs, "opset"));
  EXPECT_TRUE(Refuses(Microsoft("y = QGemm a b c a b c _ b"), inputs,
                      "y_zero_point, is missing"));
  EXPECT_TRUE(Refuses(Microsoft("y = DynamicQuantizeLSTM b a a"), inputs,
                      "W_scale, is missing"));
}

}  // namespace
}  // namespace tarn::test
