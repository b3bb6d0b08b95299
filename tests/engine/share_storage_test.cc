// Each plan is compared with eager execution; the steps that are left, and the
// arena's size, show what was shared.

#include <string>

#include "absl/strings/str_join.h"
#include "engine/runtime/plan.h"
#include "tests/engine/small_catalog.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// "Elemwise Copy, 256 bytes". Every graph starts from x, of 256 bytes, and from
// two functions of it.
std::string Planned(absl::string_view text) {
  const auto plan = CheckPlan(absl::StrCat(R"(
    input x: f32[8,8]
    a = Elemwise{mode=neg}(x)
    b = Elemwise{mode=abs}(x)
)",
                                           text),
                              SmallCatalog());
  const auto op = [](std::string* out, const Step& step) { *out += step.op; };
  return absl::StrCat(absl::StrJoin(plan->steps, " ", op), ", ",
                      plan->tensor_bytes, " bytes");
}

TEST(ConcatParts, AreProducedInTheirPlaces) {
  EXPECT_EQ(Planned("y = Concat(a, b)\n output y"),
            "Elemwise Elemwise, 0 bytes");
  EXPECT_EQ(Planned("y = Concat{axis=1}(a, b)\n output y"),
            "Elemwise Elemwise, 0 bytes");
}

TEST(ConcatParts, NestAndStayReadable) {
  EXPECT_EQ(Planned(R"(
    ab = Concat{axis=1}(a, b)
    c = Elemwise{mode=exp}(ab)
    d = Elemwise{mode=mul}(a, b)
    y = Concat{axis=1}(d, ab, c)
    output y)"),
            "Elemwise Elemwise Elemwise Elemwise, 0 bytes");
}

TEST(ConcatParts, NestAcrossAxes) {
  EXPECT_EQ(Planned(R"(
    ab = Concat{axis=1}(a, b)
    c = Elemwise{mode=exp}(ab)
    y = Concat(c, ab)
    output y)"),
            "Elemwise Elemwise Elemwise, 0 bytes");
}

TEST(ConcatParts, AreCopiedIfTheyLiveElsewhere) {
  EXPECT_EQ(Planned(R"(
    const c: f32[8,3]
    y = Concat{axis=1}(x, a, c, a)
    output y)"),
            "Elemwise Concat, 0 bytes");
  EXPECT_EQ(Planned(R"(
    y = Concat(a, b)
    z = Concat(b, a)
    output y
    output z)"),
            "Elemwise Elemwise Concat, 0 bytes");
}

TEST(ConcatParts, KeepTheStridesThatAViewOrAnOutputNeeds) {
  EXPECT_EQ(Planned(R"(
    const flat: i64[1] = [64]
    y = Concat{axis=1}(a, b)
    view = Reshape(a, flat)
    z = Elemwise{mode=exp}(view)
    output y
    output z
    output b)"),
            "Elemwise Elemwise Concat Elemwise, 0 bytes");
}

TEST(ConcatParts, MayBeEmpty) {
  EXPECT_EQ(Planned(R"(
    input none: f32[8,0]
    e = Elemwise{mode=neg}(none)
    y = Concat{axis=1}(e, a, none, b)
    output y
    output e)"),
            "Elemwise Elemwise, 0 bytes");
}

TEST(InPlace, AChainNeedsOneBuffer) {
  EXPECT_EQ(Planned(R"(
    c = Elemwise{mode=mul}(a, a)
    t = Transpose(c)
    d = Elemwise{mode=exp}(t)
    y = Transpose(d)
    output y)"),
            "Elemwise Elemwise Elemwise, 0 bytes");
}

TEST(InPlace, SparesWhatIsReadLater) {
  EXPECT_EQ(Planned(R"(
    t = Transpose(a)
    c = Elemwise{mode=exp}(a)
    d = Transpose(c)
    e = Elemwise{mode=sub}(d, t)
    y = Transpose(e)
    output y)"),
            "Elemwise Elemwise Elemwise, 256 bytes");
}

TEST(InPlace, SparesOutputs) {
  EXPECT_EQ(Planned(R"(
    c = Elemwise{mode=exp}(a)
    y = Elemwise{mode=sqrt}(c)
    output c
    output y)"),
            "Elemwise Elemwise Elemwise, 0 bytes");
}

TEST(InPlace, SparesWhatTheSameStepReadsThroughAView) {
  EXPECT_EQ(Planned(R"(
    const sizes: i64[2] = [1,7]
    row, rest = Split{parts=2}(a, sizes)
    y = Elemwise{mode=sub}(a, row)
    output y)"),
            "Elemwise Elemwise, 256 bytes");
}

TEST(InPlace, SparesAPartThatItsConcatStillNeeds) {
  EXPECT_EQ(Planned(R"(
    ab = Concat(a, b)
    z = Elemwise{mode=exp}(a)
    y = Elemwise{mode=tanh}(ab)
    output y
    output z)"),
            "Elemwise Elemwise Elemwise Elemwise, 0 bytes");
}

TEST(InPlace, SparesAConcatWhosePartIsStillNeeded) {
  EXPECT_EQ(Planned(R"(
    ab = Concat(a, b)
    y = Elemwise{mode=tanh}(ab)
    z = Elemwise{mode=exp}(a)
    output y
    output z)"),
            "Elemwise Elemwise Elemwise Elemwise, 512 bytes");
}

TEST(Outputs, ThatAreInputsOrConstantsAreCopied) {
  EXPECT_EQ(Planned("output x"), "Copy, 0 bytes");
  EXPECT_EQ(Planned("const c: i8[3]\n output c"), "Copy, 0 bytes");
  EXPECT_EQ(Planned("y = Transpose(x)\n output y"), "Copy, 0 bytes");
}

TEST(Outputs, ThatAreDoubledGetABufferEach) {
  EXPECT_EQ(Planned(R"(
    const flat: i64[1] = [64]
    view = Reshape(a, flat)
    output view
    output a
    output again = a)"),
            "Elemwise Copy Copy, 0 bytes");
}

TEST(Outputs, ThatArePartsOfSomethingAreCopied) {
  EXPECT_EQ(Planned("y, z = Split{parts=2}(a)\n output y\n output z"),
            "Elemwise Copy Copy, 256 bytes");
  EXPECT_EQ(Planned("y = Concat(a, b)\n output b\n output y"),
            "Elemwise Elemwise Copy, 0 bytes");
}

TEST(Outputs, AsLargeAsTheirStorageMayStillDifferFromIt) {
  EXPECT_EQ(Planned(R"(
    const sizes: i64[2] = [1,7]
    const square: i64[2] = [8,8]
    row, rest = Split{parts=2}(a, sizes)
    y = Expand(row, square)
    const last: i64[1] = [-1]
    const past_first: i64[1] = [-9]
    z = Slice(b, last, past_first, last, last)
    output y
    output z)"),
            "Elemwise Elemwise Copy Copy, 512 bytes");
}

}  // namespace
}  // namespace tarn::test
