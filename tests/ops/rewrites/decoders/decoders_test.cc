// The rewrites that find attention, and that keep weights narrow and single.

#include <string>

#include "absl/strings/str_replace.h"
#include "api/tarn.h"
#include "gmock/gmock.h"
#include "ops/builtin.h"
#include "ops/rewrites/attention/rewrites.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string After(absl::string_view text) {
  return Rewritten(text, BuiltinCatalog(),
                   CatalogOf<AttentionRewrites>().rewrites);
}

// `masking` makes `masked` from `scores`.
std::string Spelled(absl::string_view masking) {
  return absl::StrCat(R"(
    input q: f32[1,2,3,4]
    input k: f32[1,2,4,3]
    input v: f32[1,2,3,5]
    input seen: bool[1,1,3,3]
    const scale: f32[] = [0.3]
    const zero: f32[] = [0]
    const lowest: f32[] = [-3e38]
    const never: f32[] = [-inf]
    products = MatMul(q, k)
    scores = Elemwise{mode=mul}(products, scale)
    )",
                      masking, R"(
    weights = Softmax{axis=-1}(masked)
    y = MatMul(weights, v)
    output y)");
}

TEST(RecognizeAttention, TakesMasksThatAreAddedOrFilledIn) {
  for (const char* masking :
       {"masked = Elemwise{mode=where}(seen, scores, lowest)",
        "masked = Elemwise{mode=where}(seen, scores, never)",
        "masked = Elemwise{mode=where}(seen, lowest, scores)",
        "m = Elemwise{mode=where}(seen, zero, lowest)\nmasked = Elemwise(m, "
        "scores)",
        "input rows: bool[3,1]\nfirst = Elemwise{mode=where}(seen, scores, "
        "lowest)\n"
        "masked = Elemwise{mode=where}(rows, lowest, first)",
        "input rows: bool[3,1]\nfirst = Elemwise{mode=where}(seen, scores, "
        "never)\n"
        "masked = Elemwise{mode=where}(rows, first, lowest)",
        "input rows: bool[3,1]\nm = Elemwise{mode=where}(seen, zero, lowest)\n"
        "first = Elemwise(scores, m)\nmasked = Elemwise{mode=where}(rows, "
        "first, lowest)",
        "const cap: f32[] = [1.5]\nt = Elemwise{mode=tanh}(scores)\nmasked = "
        "Elemwise{mode=mul}(t, cap)",
        "const bias: f32[2,3,3]\nmasked = Elemwise(scores, bias)"}) {
    EXPECT_THAT(After(Spelled(masking)),
                AllOf(HasSubstr("Attention"), Not(HasSubstr("Softmax"))))
        << masking;
  }
}

TEST(RecognizeAttention, LeavesWhatIsNone) {
  for (const std::string& text :
       {Spelled("masked = Elemwise{mode=where}(seen, scores, zero)"),
        Spelled("const wider: f32[2,1,3,3]\nmasked = Elemwise(scores, wider)"),
        Spelled("masked = Elemwise(scores, zero)") + "\noutput weights"}) {
    EXPECT_THAT(After(text), Not(HasSubstr("Attention"))) << text;
  }
}

TEST(SimplifyMask, ATriangleBecomesAPosition) {
  const auto with = [](absl::string_view flags) {
    return After(Spelled(
        absl::StrCat("const part: bool[3,3] = [", flags,
                     "]\nmasked = Elemwise{mode=where}(part, scores, never)")));
  };
  EXPECT_THAT(with("1,1,0, 1,1,1, 1,1,1"),
              AllOf(HasSubstr("causal"), Not(HasSubstr("mask"))));
  EXPECT_THAT(with("1,0,0, 1,1,0, 0,1,1"), Not(HasSubstr("causal")));
}

TEST(ShareKeyHeads, OnlyWhereEachHeadIsRepeatedInARow) {
  const auto repeated = [](const char* axis, const char* sizes) {
    return After(absl::StrReplaceAll(R"(
      input q: f32[1,6,2,4]
      input k: f32[1,2,5,4]
      const axis: i64[1] = [AXIS]
      const sizes: i64[5] = [SIZES]
      const flat: i64[4] = [1,6,5,4]
      apart = Unsqueeze(k, axis)
      wide = Expand(apart, sizes)
      all = Reshape(wide, flat)
      y = Attention(q, all, all)
      length = Shape{start=2, end=3}(all)
      output length
      output y)",
                                     {{"AXIS", axis}, {"SIZES", sizes}}));
  };
  EXPECT_THAT(repeated("2", "1,2,3,5,4"), Not(HasSubstr("Expand")));
  EXPECT_THAT(repeated("1", "1,3,2,5,4"), HasSubstr("Expand"));
}

TEST(RecognizeRotary, NeedsTheSecondHalfNegatedAndFirst) {
  const auto joined = [](absl::string_view halves) {
    return After(absl::StrCat(R"(
      input x: f32[1,2,3,8]
      input cos: f32[3,8]
      input sin: f32[3,8]
      const at0: i64[1] = [0]
      const at4: i64[1] = [4]
      const end: i64[1] = [99]
      const axis: i64[1] = [3]
      a = Slice(x, at0, at4, axis)
      b = Slice(x, at4, end, axis)
      minus = Elemwise{mode=neg}(b)
      turned = Concat{axis=-1}()",
                              halves, R"()
      along = Elemwise{mode=mul}(x, cos)
      across = Elemwise{mode=mul}(turned, sin)
      y = Elemwise(along, across)
      output y)"));
  };
  EXPECT_EQ(joined("minus, a"), "Rotary");
  EXPECT_THAT(joined("a, minus"), Not(HasSubstr("Rotary")));
}

TEST(TiedTables, LiveOnceAndAsNarrowAsTheyAreStored) {
  for (const auto& [type, bytes] :
       {std::pair("f32", 4), {"f16", 2}, {"bf16", 2}}) {
    const auto plan = CheckPlan(absl::StrReplaceAll(R"(
      input x: f32[2,96]
      input picks: bool[3]
      const stored: TYPE[128,96]
      ids = Cast{to=i64}(picks)
      table = Cast{to=f32}(stored)
      rows = Gather(table, ids)
      columns = Transpose{perm=[1,0]}(table)
      y = MatMul(x, columns)
      output rows
      output y)",
                                                    {{"TYPE", type}}),
                                BuiltinCatalog());
    EXPECT_THAT(KernelNames(*plan), HasSubstr("packed_columns")) << type;
    EXPECT_LT(plan->weight_bytes, 128 * 96 * bytes * 1.1) << type;
  }
}

}  // namespace
}  // namespace tarn::test
