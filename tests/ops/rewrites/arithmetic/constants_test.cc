#include <gtest/gtest.h>

#include "tests/ops/rewrites/arithmetic/lines.h"

namespace tarn::test {
namespace {

TEST(DropIdentityArithmetic, DropsNeutralConstants) {
  EXPECT_EQ(After(R"(
    a = Elemwise{mode=mul}(one, x)
    b = Elemwise{mode=sub}(a, zero)
    c = Elemwise{mode=div}(b, one)
    y = Elemwise{mode=exp}(c)
  )"),
            "Elemwise{mode=exp}");
}

TEST(DropIdentityArithmetic, KeepsWhatBroadcastsOrDoesNotCommute) {
  ExpectKept(R"(
    const ones: f32[2,1,1,1] = [1,1]
    y = Elemwise{mode=mul}(x, ones)
  )");
  ExpectKept("y = Elemwise{mode=sub}(zero, x)");
  ExpectKept("y = Elemwise{mode=div}(one, x)");
}

TEST(DropIdentityCast, DropsALosslessDetour) {
  EXPECT_EQ(After(R"(
    wide = Cast{to=f64}(x)
    back = Cast(wide)
    y = Elemwise{mode=exp}(back)
  )"),
            "Elemwise{mode=exp}");
}

TEST(DropIdentityCast, KeepsRounding) {
  ExpectKept(R"(
    narrow = Cast{to=f16}(x)
    y = Cast(narrow)
  )");
  ExpectKept(R"(
    whole = Cast{to=i64}(x)
    y = Cast(whole)
  )");
}

TEST(ExpandPower, ExpandsSmallExponents) {
  EXPECT_EQ(After("y = Elemwise{mode=pow}(x, two)"), "Elemwise{mode=mul}");
  EXPECT_EQ(After("y = Elemwise{mode=pow}(x, three)"),
            "Elemwise{mode=mul}; Elemwise{mode=mul}");
  EXPECT_EQ(After("y = Elemwise{mode=pow}(x, half)"), "Elemwise{mode=sqrt}");
}

TEST(ExpandPower, KeepsTheRest) {
  ExpectKept("y = Elemwise{mode=pow}(x, six)");
  ExpectKept("y = Elemwise{mode=pow}(two, x)");
  ExpectKept(R"(
    const deep: f32[1,1,1,1,1] = [2]
    y = Elemwise{mode=pow}(x, deep)
  )");
}

TEST(InvertConstant, LeavesMultiplicationsAndAdditions) {
  EXPECT_EQ(After("y = Elemwise{mode=div}(x, gain)"), "Elemwise{mode=mul}");
  EXPECT_EQ(After("y = Elemwise{mode=sub}(x, shift)"), "Elemwise");
}

TEST(InvertConstant, KeepsDivisionsThatMustBeExact) {
  ExpectKept("y = Elemwise{mode=div}(x, zero)");
  ExpectKept(R"(
    const huge: f32[] = [3e38]
    y = Elemwise{mode=div}(x, huge)
  )");
  ExpectKept(R"(
    q = Elemwise{mode=div}(x, three)
    r = Elemwise(q, half)
    y = Elemwise{mode=floor}(r)
  )");
  ExpectKept(R"(
    q = Elemwise{mode=div}(x, three)
    y = Cast{to=i64}(q)
  )");
  ExpectKept(R"(
    input n: i64[40]
    const seven: i64[] = [7]
    y = Elemwise{mode=div}(n, seven)
  )");
}

TEST(MergeConstants, ShortensChains) {
  EXPECT_EQ(After(R"(
    a = Elemwise{mode=mul}(x, gain)
    b = Elemwise(a, shift)
    c = Elemwise{mode=mul}(three, b)
    y = Elemwise(c, half)
  )"),
            "Elemwise{mode=mul}; Elemwise");
}

TEST(MergeConstants, KeepsSharedResultsCancellationAndRoundingTricks) {
  ExpectKept(R"(
    a = Elemwise{mode=mul}(x, gain)
    y = Elemwise{mode=mul}(a, two)
    output a
  )");
  ExpectKept(R"(
    a = Elemwise(x, shift)
    y = Elemwise{mode=mul}(a, gain)
  )");
  ExpectKept(R"(
    const up: f32[] = [12582912]
    const down: f32[] = [-12582912]
    a = Elemwise(x, up)
    y = Elemwise(a, down)
  )");
}

TEST(MergeConstants, DoesNotGrowConstants) {
  ExpectKept(R"(
    const row: f32[5]
    a = Elemwise{mode=mul}(x, gain)
    y = Elemwise{mode=mul}(a, row)
  )");
}

TEST(Fuse, BatchNormAndReluAreOnePass) {
  EXPECT_EQ(After(R"(
    a = Elemwise{mode=mul}(gain, x)
    b = Elemwise(a, shift)
    y = Elemwise{mode=relu}(b)
  )",
                  Stage::kFuse),
            "Elemwise{mode=mul_add, activation=clamp, activation_beta=inf}");
}

TEST(Fuse, ASumTakesOneActivation) {
  EXPECT_EQ(After(R"(
    a = Elemwise(x, x)
    b = Elemwise{mode=sigmoid}(a)
    y = Elemwise{mode=tanh}(b)
  )",
                  Stage::kFuse),
            "Elemwise{activation=sigmoid}; Elemwise{mode=tanh}");
}

TEST(Fuse, KeepsWhatOthersRead) {
  ExpectKept(R"(
    a = Elemwise{mode=mul}(x, gain)
    y = Elemwise(a, shift)
    output a
  )",
             Stage::kFuse);
  ExpectKept(R"(
    a = Elemwise(x, shift)
    y = Elemwise{mode=relu}(a)
    output a
  )",
             Stage::kFuse);
  ExpectKept(R"(
    input n: i32[40]
    a = Elemwise(n, n)
    y = Elemwise{mode=relu}(a)
  )",
             Stage::kFuse);
}

}  // namespace
}  // namespace tarn::test
