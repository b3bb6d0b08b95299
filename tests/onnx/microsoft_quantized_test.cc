#include <vector>

#include "tests/onnx/microsoft.h"

namespace tarn::test {
namespace {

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
