#include <limits>
#include <vector>

#include "tests/onnx/microsoft.h"

namespace tarn::test {
namespace {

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
  EXPECT_THAT(steps, testing::Contains(testing::StartsWith("Attention")));
  EXPECT_THAT(steps,
              testing::Not(testing::Contains(testing::StartsWith("Reduce"))));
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

}  // namespace
}  // namespace tarn::test
