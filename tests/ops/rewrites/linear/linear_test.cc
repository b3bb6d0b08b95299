#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "engine/base/target.h"
#include "engine/compiler/model.h"
#include "ops/builtin.h"
#include "ops/rewrites/linear/rewrites.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

// `tail` continues from c, a convolution of shape [2,4,5,5].
std::string AfterConvolution(absl::string_view tail) {
  return absl::StrCat(R"(
      input x: f32[2,3,5,5]
      input same: f32[2,4,5,5]
      input thin: f32[2,4,1,1]
      const w: f32[4,3,1,1]
      const k: f32[4,1,1]
      c = Convolution(x, w)
      )",
                      tail, "\noutput y");
}

std::string Fused(absl::string_view text) {
  return Rewritten(text, BuiltinCatalog(),
                   CatalogOf<LinearRewrites>().rewrites);
}

void ExpectLeftAlone(absl::string_view text) {
  ExpectUnchanged(text, BuiltinCatalog(), CatalogOf<LinearRewrites>().rewrites);
}

TEST(FoldChannelAffine, FoldsWhatBelongsToALayer) {
  EXPECT_EQ(Fused(AfterConvolution(R"(
      const three: f32[] = [3]
      const two: f32[] = [2]
      scaled = Elemwise{mode=mul}(c, three)
      biased = Elemwise(scaled, k)
      normalized = Elemwise{mode=mul_add}(biased, k, k)
      y = Elemwise{mode=mul}(two, normalized))")),
            "Convolution{scale=true, bias=true}");
  EXPECT_EQ(Fused(R"(
      input x: f32[n,7,3]
      const w: f32[3,4]
      const b: f32[4]
      p = MatMul(x, w)
      y = Elemwise(b, p)
      output y)"),
            "MatMul{bias=true}");
}

TEST(FoldChannelAffine, LeavesTheAuthorsOwnArithmetic) {
  const auto after = [](absl::string_view first, absl::string_view second) {
    return Fused(AfterConvolution(
        absl::StrCat("const n: f32[] = [3]\n a = ", first, "\n y = ", second)));
  };
  ExpectLeftAlone(AfterConvolution("const n: f32[] = [3]\ny = Elemwise(c, n)"));
  ExpectLeftAlone(AfterConvolution("y = Elemwise{mode=div}(c, k)"));
  EXPECT_EQ(after("Elemwise(c, k)", "Elemwise(a, k)"),
            "Convolution{bias=true}; Elemwise");
  EXPECT_EQ(after("Elemwise{mode=mul}(c, n)", "Elemwise{mode=mul}(a, n)"),
            "Convolution{scale=true}; Elemwise{mode=mul}");
  EXPECT_EQ(after("Elemwise(c, k)", "Elemwise{mode=mul}(a, k)"),
            "Convolution{bias=true}; Elemwise{mode=mul}");
  EXPECT_EQ(after("Elemwise(c, k)", "Elemwise{mode=mul_add}(a, n, k)"),
            "Convolution{bias=true}; Elemwise{mode=mul_add}");
  EXPECT_EQ(after("Elemwise(c, same)", "Elemwise(a, k)"),
            "Convolution{residual=true}; Elemwise");
}

TEST(FoldChannelAffine, LeavesWhatIsNotAConstantPerChannel) {
  ExpectLeftAlone(AfterConvolution("y = Elemwise{mode=mul}(c, thin)"));
  ExpectLeftAlone(AfterConvolution("y = Elemwise{mode=sub}(k, c)"));
  ExpectLeftAlone(AfterConvolution("const v: f32[5]\ny = Elemwise(c, v)"));
  ExpectLeftAlone(
      AfterConvolution("const v: f32[1,1,4,1,1]\ny = Elemwise(c, v)"));
  ExpectLeftAlone(
      AfterConvolution("const v: f32[] = [inf]\ny = Elemwise{mode=mul}(c, v)"));
  ExpectLeftAlone(AfterConvolution("y = Elemwise(c, k)\noutput c"));
}

TEST(Epilogue, TakesAResidualAndThenAnActivation) {
  EXPECT_EQ(Fused(AfterConvolution(
                "s = Elemwise(same, c)\ny = Elemwise{mode=tanh}(s)")),
            "Convolution{residual=true, activation=tanh}");
}

TEST(Epilogue, TakesAPReluOnlyWithConstantSlopesPerChannel) {
  EXPECT_EQ(Fused(AfterConvolution(R"(s = Elemwise(same, c)
      p = Elemwise{mode=prelu}(s, k)
      y = Elemwise{mode=tanh}(p))")),
            "Convolution{residual=true, slopes=true}; Elemwise{mode=tanh}");
  EXPECT_EQ(Fused(AfterConvolution(
                "p = Elemwise{mode=prelu}(c, k)\ny = Elemwise(p, same)")),
            "Convolution{slopes=true}; Elemwise");
  ExpectLeftAlone(AfterConvolution("y = Elemwise{mode=prelu}(c, thin)"));
  ExpectLeftAlone(AfterConvolution("y = Elemwise{mode=prelu}(k, c)"));
  ExpectLeftAlone(AfterConvolution(
      "const columns: f32[5]\ny = Elemwise{mode=prelu}(c, columns)"));
}

TEST(Epilogue, KeepsItsOrder) {
  EXPECT_EQ(Fused(AfterConvolution(
                "t = Elemwise{mode=tanh}(c)\ny = Elemwise(t, same)")),
            "Convolution{activation=tanh}; Elemwise");
  EXPECT_EQ(
      Fused(AfterConvolution("t = Elemwise{mode=tanh}(c)\ny = Elemwise(t, k)")),
      "Convolution{activation=tanh}; Elemwise");
  EXPECT_EQ(Fused(AfterConvolution(
                "s = Elemwise(c, same)\ny = Elemwise{mode=mul}(s, k)")),
            "Convolution{residual=true}; Elemwise{mode=mul}");
}

TEST(Epilogue, LeavesBroadcastsAndSharedProducts) {
  ExpectLeftAlone(AfterConvolution("y = Elemwise(c, thin)"));
  ExpectLeftAlone(AfterConvolution("y = Elemwise(c, c)"));
  ExpectLeftAlone(AfterConvolution(
      "t = Elemwise{mode=tanh}(c)\ny = Elemwise{mode=mul}(t, c)"));
}

TEST(FoldInputScale, MovesNumbersFromBothFactors) {
  constexpr absl::string_view kText = R"(
      input q: f32[2,3,4]
      input k: f32[2,4,5]
      const s: $0
      a = Elemwise{mode=mul}(q, s)
      b = Elemwise{mode=mul}(s, k)
      y = MatMul(a, b)
      output y
      $1)";
  EXPECT_EQ(Fused(absl::Substitute(kText, "f32[1] = [0.35]", "")),
            "MatMul{scale=true}");
  ExpectLeftAlone(
      absl::Substitute(kText, "f32[1] = [0.35]", "output a\noutput b"));
  ExpectLeftAlone(absl::Substitute(kText, "f32[2,1,1]", ""));
  ExpectLeftAlone(absl::Substitute(kText, "f32[1,1,1,1]", ""));
  ExpectLeftAlone(absl::Substitute(kText, "f32[] = [1e-20]", ""));
}

TEST(FoldPadding, TakesOnlyZerosAroundTheImage) {
  const auto text = [](const char* mode, const char* pads, int value,
                       const char* own) {
    return absl::Substitute(R"(
        input x: f32[1,3,6,6]
        const pads: i64[8] = [$1]
        const value: f32[] = [$2]
        const w: f32[4,3,3,3]
        p = Pad{mode=$0}(x, pads, value)
        y = Convolution{$3}(p, w)
        output y)",
                            mode, pads, value, own);
  };
  EXPECT_EQ(Fused(text("constant", "0,0,0,1,0,0,2,3", 0, "pads=[1]")),
            "Convolution{pads=[1,2,3,4]}");
  EXPECT_EQ(Fused(text("constant", "0,0,0,0,0,0,1,1", 0, "padding=valid")),
            "Convolution{pads=[0,0,1,1]}");
  ExpectLeftAlone(text("constant", "0,0,1,1,0,0,1,1", 5, "pads=[1]"));
  ExpectLeftAlone(text("reflect", "0,0,1,1,0,0,1,1", 0, "pads=[1]"));
  ExpectLeftAlone(text("constant", "1,0,1,1,0,0,1,1", 0, "pads=[1]"));
  ExpectLeftAlone(text("constant", "0,0,-1,1,0,0,1,1", 0, "pads=[1]"));
}

TEST(HoistAboveView, ReachesTheProduct) {
  EXPECT_EQ(Fused(AfterConvolution(R"(
      input r: f32[2,5,5,4]
      t = Transpose{perm=[0,2,3,1]}(c)
      y = Elemwise(r, t))")),
            "Transpose{perm=[0,3,1,2]}; Convolution{residual=true}; "
            "Transpose{perm=[0,2,3,1]}");
  constexpr absl::string_view kFlatten = R"(
      const shape: i64[2] = [2,100]
      input column: f32[2,1]
      t = Reshape(c, shape)
      )";
  const auto after_flatten = [&](absl::string_view tail) {
    return AfterConvolution(absl::StrCat(kFlatten, tail));
  };
  EXPECT_EQ(Fused(after_flatten("y = Elemwise{mode=tanh}(t)")),
            "Convolution{activation=tanh}; Reshape");
  ExpectLeftAlone(after_flatten("y = Elemwise(t, column)"));
  ExpectLeftAlone(after_flatten("y = Elemwise{mode=tanh}(t)\noutput t"));
}

// As in YOLO11's attention block. Each product could take the other as its
// residual.
TEST(HoistAboveView, EndsBetweenTwoProducts) {
  EXPECT_EQ(Fused(R"(
      input a: f32[1,2,3]
      input b: f32[1,3,4]
      input x: f32[1,2,2,2]
      const w: f32[2,2,1,1]
      const shape: i64[4] = [1,2,2,2]
      p = MatMul(a, b)
      r = Reshape(p, shape)
      c = Convolution(x, w)
      y = Elemwise(r, c)
      output y)"),
            "MatMul; Reshape; Convolution{residual=true}");
  EXPECT_EQ(Fused(R"(
      input a: f32[3,3]
      p = MatMul(a, a)
      q = MatMul(a, a)
      s = Transpose(p)
      t = Transpose(q)
      y = Elemwise(s, t)
      output y)"),
            "MatMul; Transpose; Transpose; MatMul{residual=true}; Transpose");
}

// A height at which `channels` by 37 pixels outgrow this machine's cache.
int64_t TooTall(int64_t channels) {
  return Target::Host().caches.level2 / (channels * 37 * 4) + 3;
}

std::string InvertedResidual(int64_t height, absl::string_view window,
                             absl::string_view tail = "") {
  return absl::Substitute(R"(
      input x: f32[2,5,$0,37]
      const expand: f32[45,5,1,1]
      const filter: f32[45,1,3,3]
      const bias: f32[45]
      const project: f32[5,45,1,1]
      wide = Convolution{bias=true, activation=silu}(x, expand, bias)
      mixed = Convolution{groups=45, $1}(wide, filter)
      y = Convolution(mixed, project)
      output y
      $2)",
                          height, window, tail);
}

TEST(Chains, JoinOnlyAcrossLargePrivateTensors) {
  EXPECT_EQ(Fused(InvertedResidual(TooTall(45), "pads=[1]")),
            "Chain{stages=3}");
  EXPECT_EQ(Fused(InvertedResidual(TooTall(45), "pads=[1]", "output mixed")),
            "Chain{stages=2}; Convolution");
  ExpectLeftAlone(InvertedResidual(3, "pads=[1]"));
}

TEST(Chains, AgreeWithTheirStagesOnAnyWindow) {
  for (const char* window : {"pads=[1]", "strides=[2]", "pads=[9,0,9,2]",
                             "dilations=[3], pads=[2]", "strides=[5,1]"}) {
    const auto plan =
        CheckPlan(InvertedResidual(TooTall(45), window), BuiltinCatalog());
    EXPECT_THAT(KernelNames(*plan), testing::HasSubstr("band_by_band"))
        << window;
  }
}

TEST(Chains, NeverFallBackToThePlainHook) {
  // With eight channels, the stem and Winograd are a close call.
  for (const char* shape :
       {"1,3,10,2400", "1,3,6,4000", "512,3,7,7", "1,3,5,4800"}) {
    const std::string text = absl::Substitute(R"(
        input x: f32[$0]
        const first: f32[8,3,3,3]
        const second: f32[16,8,3,3]
        a = Convolution{pads=[1]}(x, first)
        y = Convolution{pads=[1]}(a, second)
        output y)",
                                              shape);
    const Model model = Must(Model::Create(
        Must(ParseGraph(text, BuiltinCatalog())), BuiltinCatalog()));
    ForEachIsa([&] {
      EXPECT_THAT(KernelNames(*Must(model.MakePlan())),
                  testing::Not(testing::HasSubstr("plain")))
          << shape;
    });
  }
}

TEST(Chains, LeaveImagesWithEndlessSides) {
  Graph graph = Must(ParseGraph(R"(
      input x: f32[1,1,4,4]
      const w: f32[1,1,1,1]
      a = Convolution{pads=[1099511627776,0,0,0]}(x, w)
      y = Pooling{window=[2]}(a)
      output y)",
                                BuiltinCatalog()));
  EXPECT_TRUE(Succeeds(ApplyRewrites(BuiltinCatalog(), Target::Host(),
                                     Stage::kSchedule, graph)));
  EXPECT_EQ(graph.nodes().size(), 2);
}

TEST(Chains, TakeOnlySmallPools) {
  const auto pooled = [](absl::string_view pool) {
    return absl::Substitute(R"(
        input x: f32[2,3,$0,37]
        const w: f32[21,3,3,3]
        a = Convolution{pads=[1]}(x, w)
        y = Pooling{$1}(a)
        output y)",
                            TooTall(21), pool);
  };
  for (const char* pool :
       {"window=[3], strides=[2], pads=[1]",
        "window=[3], strides=[2], ceil_mode=true",
        "mode=average, window=[2], ceil_mode=true",
        "mode=average, window=[3,2], pads=[1]",
        "mode=average_exclude_pad, window=[3], strides=[1], pads=[2]"}) {
    EXPECT_THAT(KernelNames(*CheckPlan(pooled(pool), BuiltinCatalog())),
                testing::HasSubstr("band_by_band"))
        << pool;
  }
  ExpectLeftAlone(pooled("window=[5]"));
  ExpectLeftAlone(pooled("window=[2], pads=[2]"));
  ExpectLeftAlone(pooled("window=[2], dilations=[2]"));
}

TEST(Chains, TakeArithmeticWithNumbers) {
  const std::string text = absl::Substitute(R"(
      input x: f32[2,3,$0,37]
      const first: f32[20,3,1,1]
      const second: f32[7,20,1,1]
      const k: f32[20,1,1]
      const n: f32[] = [41]
      a = Convolution(x, first)
      b = Elemwise{mode=div}(a, n)
      c = Elemwise{mode=sub}(k, b)
      y = Convolution(c, second)
      output y)",
                                            TooTall(20));
  EXPECT_EQ(Rewritten(text, BuiltinCatalog(), BuiltinCatalog().rewrites),
            "Chain{stages=3}");
  ForEachIsa([&] { CheckPlan(text, BuiltinCatalog()); });
}

// Arithmetic works in place: here on rows that a window keeps for the next
// band, and on a slice of the output.
TEST(Chains, ApplyArithmeticOnceToEachRow) {
  const std::string text = absl::Substitute(R"(
      input x: f32[2,3,$0,37]
      input beside: f32[2,5,$0,37]
      const first: f32[20,3,1,1]
      const second: f32[20,1,5,5]
      const n: f32[] = [3]
      a = Convolution(x, first)
      b = Elemwise{mode=div}(a, n)
      c = Convolution{groups=20, pads=[2]}(b, second)
      d = Elemwise{mode=div}(c, n)
      y = Concat{axis=1}(beside, d)
      output y)",
                                            TooTall(20));
  EXPECT_THAT(Rewritten(text, BuiltinCatalog(), BuiltinCatalog().rewrites),
              testing::StartsWith("Chain{stages=4}"));
  ForEachIsa([&] { CheckPlan(text, BuiltinCatalog()); });
}

TEST(Chains, TakeAStemAGateAndAResidual) {
  const std::string text = absl::Substitute(R"(
      input x: f32[2,3,$0,37]
      input gate: f32[2,20,1,1]
      input skip: f32[2,7,$0,37]
      const first: f32[20,3,3,3]
      const second: f32[7,20,1,1]
      a = Convolution{pads=[1]}(x, first)
      b = Elemwise{mode=mul}(gate, a)
      y = Convolution{residual=true}(b, second, skip)
      output y)",
                                            TooTall(20));
  EXPECT_EQ(Fused(text), "Chain{stages=3}");
  ForEachIsa([&] { CheckPlan(text, BuiltinCatalog()); });
}

}  // namespace
}  // namespace tarn::test
