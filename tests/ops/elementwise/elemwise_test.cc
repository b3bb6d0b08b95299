#include "ops/elementwise/elemwise.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "engine/graph/eager.h"
#include "ops/elementwise/bit_cast.h"
#include "ops/elementwise/cast.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using enum Elemwise::Mode;
using testing::ElementsAre;
using testing::IsNan;

constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();
constexpr int64_t kHighest = std::numeric_limits<int64_t>::max();

Tensor Apply(const Op& op, const std::vector<Tensor>& inputs) {
  return Must(ApplyHook(op, inputs))[0];
}
Dims OfInts(Elemwise::Mode mode, DimsView x, DimsView y) {
  return Must(Apply(Elemwise{mode}, {I64(x), I64(y)}).ToInts());
}
Tensor List(DType dtype, const std::vector<double>& values) {
  return MakeTensor(dtype, {std::ssize(values)}, values);
}

TEST(Elemwise, BroadcastsBothWays) {
  EXPECT_TRUE(
      Close(Apply(Elemwise{kSub}, {F32({2, 1}, {10, 20}), F32({3}, {1, 2, 3})}),
            F32({2, 3}, {9, 8, 7, 19, 18, 17}), 0));
}

TEST(Elemwise, DividesIntegersWithoutTrapping) {
  const Dims x = {7, -7, 7, -7, 5, kLowest};
  const Dims y = {2, 2, -2, -2, 0, -1};
  EXPECT_THAT(OfInts(kDiv, x, y), ElementsAre(3, -3, -3, 3, 0, kLowest));
  EXPECT_THAT(OfInts(kMod, x, y), ElementsAre(1, 1, -1, -1, 0, 0));
  EXPECT_THAT(OfInts(kFmod, x, y), ElementsAre(1, -1, 1, -1, 0, 0));
}

TEST(Elemwise, IntegersWrapAndKeepEveryBit) {
  EXPECT_THAT(OfInts(kAdd, {kHighest, kHighest - 2}, {1}),
              ElementsAre(kLowest, kHighest - 1));
  EXPECT_THAT(OfInts(kPow, {3, -1, 1, 2, 0}, {39, -3, -2, -1, 0}),
              ElementsAre(4052555153018976267, -1, 1, 0, 1));
  EXPECT_THAT(OfInts(kShiftLeft, {1}, {62, 64, -1}),
              ElementsAre(int64_t{1} << 62, 0, 0));
  EXPECT_THAT(OfInts(kShiftRight, {-8, -8, 8}, {1, 99, 99}),
              ElementsAre(-4, -1, 0));
  const Tensor bytes = List(DType::kU8, {200, 16});
  EXPECT_THAT(Elements(Apply(Elemwise{kMul}, {bytes, bytes})),
              ElementsAre(64, 0));
}

TEST(Elemwise, NotIsLogicalOnBoolsAndBitwiseOnIntegers) {
  EXPECT_THAT(Elements(Apply(Elemwise{kNot}, {List(DType::kBool, {0, 1})})),
              ElementsAre(1, 0));
  EXPECT_THAT(Elements(Apply(Elemwise{kNot}, {List(DType::kU8, {0, 1})})),
              ElementsAre(255, 254));
}

TEST(Elemwise, BoundsPassNanOnFromEitherSide) {
  for (const DType dtype : {DType::kF32, DType::kF64}) {
    for (const Elemwise::Mode mode : {kMin, kMax}) {
      ForEachIsa([&] {
        EXPECT_THAT(Elements(Apply(Elemwise{mode}, {List(dtype, {NAN, 1}),
                                                    List(dtype, {1, NAN})})),
                    ElementsAre(IsNan(), IsNan()));
      });
    }
  }
}

TEST(Elemwise, KeepsWhatIsKnownOfOpenShapes) {
  const TensorDesc open = {DType::kF32, Dims{NamedDim(0), 1}};
  const Inferred inferred = Must(
      Elemwise{kLess}.InferOutputAttrsFallible({open, {DType::kF32, Dims{5}}}));
  EXPECT_FALSE(inferred.validated);
  EXPECT_EQ(ToString(inferred.outputs[0], {"n"}), "bool[n,5]");
  EXPECT_FALSE(Must(Elemwise{kAdd}.InferOutputAttrsFallible({open, {}}))
                   .outputs[0]
                   .shape);
}

TEST(Elemwise, RefusesWhatDoesNotFit) {
  const Tensor floats = F32({2}, {1, 2});
  const Tensor ints = I64({1, 2});
  EXPECT_TRUE(Fails(ApplyHook(Elemwise{kAdd}, {floats, ints}), "one type"));
  EXPECT_TRUE(Fails(ApplyHook(Elemwise{kAdd}, {floats}), "must be 2"));
  EXPECT_TRUE(Fails(ApplyHook(Elemwise{kAdd}, {ints, I64({1, 2, 3})}), "[3]"));
  EXPECT_TRUE(Fails(ApplyHook(Elemwise{kExp}, {ints}), "exp takes floats"));
  EXPECT_TRUE(Fails(ApplyHook(Elemwise{kClamp, NAN}, {floats}), "is NaN"));
  EXPECT_TRUE(Fails(ApplyHook(Elemwise{kWhere}, {ints, ints, ints}),
                    "the condition must be bool"));
  EXPECT_TRUE(Fails(ApplyHook(BitCast{DType::kF32}, {ints}), "size of f32"));
}

TEST(Elemwise, ConvertsToActivationsAndBack) {
  for (const Elemwise& op : {Elemwise{kRelu}, Elemwise{kClamp, 0, 6},
                             Elemwise{kLeakyRelu, 0.1F}, Elemwise{kGelu}}) {
    EXPECT_EQ(ToElemwise(ToActivation(op).value()), op);
  }
  EXPECT_FALSE(ToActivation({kExp}));
  EXPECT_FALSE(
      ToActivation({.mode = kRelu, .activation = {Activation::Kind::kTanh}}));
}

TEST(Cast, IsDefinedForEveryValue) {
  const Tensor x = F32({6}, {-1.9, 1.9, 1e30, -INFINITY, NAN, 0});
  EXPECT_THAT(Elements(Apply(Cast{DType::kI8}, {x})),
              ElementsAre(-1, 1, 127, -128, 0, 0));
  EXPECT_THAT(Must(Apply(Cast{DType::kI64}, {x}).ToInts()),
              ElementsAre(-1, 1, kHighest, kLowest, 0, 0));
  EXPECT_THAT(Elements(Apply(Cast{DType::kBool}, {x})),
              ElementsAre(1, 1, 1, 1, 1, 0));
  EXPECT_THAT(Elements(Apply(Cast{DType::kI8}, {I64({200, 256})})),
              ElementsAre(-56, 0));
}

TEST(Elemwise, KnowsThatANamedDimensionIsNotNegative) {
  const auto is_decided = [](DimsView entries, DimsView numbers, int last = 0) {
    const TensorDesc list = {DType::kI64, Dims{2}, std::nullopt, I64(entries)};
    const std::optional<Tensor> value =
        Must(Elemwise{kEqual}.InferOutputAttrsFallible(
                 {list, TensorDesc::Of(I64(numbers))}))
            .outputs[0]
            .value;
    if (value) {
      EXPECT_THAT(Elements(*value), ElementsAre(0, last));
    }
    return value.has_value();
  };
  EXPECT_TRUE(is_decided({NamedDim(0), 3}, {-1, -1}));
  EXPECT_TRUE(is_decided({NamedDim(0), 3}, {-1}));
  EXPECT_FALSE(is_decided({NamedDim(0), 3}, {1, -1}));
  EXPECT_TRUE(is_decided({NamedDim(0), -1}, {-1, -1}, /*last=*/1));
  EXPECT_FALSE(is_decided({kOpenDim, 3}, {-1, -1}));
}

}  // namespace
}  // namespace tarn::test
