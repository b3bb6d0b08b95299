#include <vector>

#include "tests/onnx/microsoft.h"

namespace tarn::test {
namespace {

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

}  // namespace
}  // namespace tarn::test
