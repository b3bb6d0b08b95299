// Plans for other processors than this one.

#include "engine/base/target.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "engine/compiler/catalog_use.h"
#include "engine/compiler/model.h"
#include "engine/runtime/session.h"
#include "ops/builtin.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::Contains;
using testing::Not;

Model ModelOf(absl::string_view text) {
  return Must(Model::Create(Must(ParseGraph(text, BuiltinCatalog())),
                            BuiltinCatalog()));
}

std::shared_ptr<const Plan> PlanFor(const Target& target,
                                    absl::string_view text) {
  return Must(ModelOf(text).MakePlan({}, {.target = target}));
}

// Its middle tensors take 96 * 40 * 40 * 4 = 614,400 bytes.
constexpr char kInvertedResidual[] = R"(
    input x: f32[1,16,40,40]
    const expand: f32[96,16,1,1]
    const spatial: f32[96,1,3,3]
    const project: f32[16,96,1,1]
    a = Convolution(x, expand)
    b = Convolution{pads=[1,1,1,1], groups=96}(a, spatial)
    c = Convolution(b, project)
    d = Pooling{window=[2]}(c)
    y = Pooling{mode=average, window=[20]}(d)
    output y)";

TEST(Targets, PackWeightsToTheirOwnVectors) {
  constexpr char kText[] = R"(
      input x: f32[3,10]
      const w: f32[10,18]
      y = MatMul(x, w)
      output y)";
  EXPECT_EQ(PlanFor({Isa::kNeon}, kText)->weight_bytes, 10 * 20 * 4);
  EXPECT_EQ(PlanFor({Isa::kAvx2}, kText)->weight_bytes, 10 * 24 * 4);
  EXPECT_EQ(PlanFor({Isa::kAvx512}, kText)->weight_bytes, 10 * 32 * 4);
}

TEST(Targets, GetTheKernelsThatSuitThem) {
  // A group of eight channels is wider than NEON's vector.
  constexpr char kText[] = R"(
      input x: f32[1,64,14,14]
      const w: f32[64,8,3,3]
      y = Convolution{strides=[2], groups=8}(x, w)
      output y)";
  EXPECT_EQ(KernelNames(*PlanFor({Isa::kNeon}, kText)),
            "relayout; direct; relayout");
  EXPECT_EQ(KernelNames(*PlanFor({Isa::kAvx512}, kText)),
            "relayout; depthwise; relayout");
}

TEST(Targets, ChainWhatOutgrowsTheirOwnCaches) {
  const auto kernels = [](int64_t level2) {
    return KernelNames(
        *PlanFor({Isa::kNeon, {.level2 = level2}}, kInvertedResidual));
  };
  EXPECT_THAT(kernels(512 << 10), testing::HasSubstr("band_by_band"));
  EXPECT_THAT(kernels(2 << 20), Not(testing::HasSubstr("band_by_band")));
}

TEST(Targets, GetOnePlanWhateverMachineMakesIt) {
  for (const Isa isa : kIsas) {
    const auto describe = [&] {
      const auto plan = PlanFor({isa}, kInvertedResidual);
      return absl::StrCat(KernelNames(*plan), " ", plan->ArenaBytes(2), " ",
                          plan->weight_bytes);
    };
    const std::string first = describe();
    ForEachIsa([&] { EXPECT_EQ(describe(), first) << "for " << Name(isa); });
  }
}

TEST(Targets, AnotherMachinesPlanIsNeitherRunNorTimed) {
  const Target other = {HostIsa() == Isa::kNeon ? Isa::kAvx2 : Isa::kNeon};
  EXPECT_TRUE(Fails(Session::Create(PlanFor(other, kInvertedResidual)),
                    absl::StrCat("the plan is for ", Name(other.isa))));
  EXPECT_TRUE(Fails(
      ModelOf(kInvertedResidual).MakePlan({}, {.tune = true, .target = other}),
      "only for this machine"));
  TuningCache cache("this machine");
  EXPECT_TRUE(
      Fails(ModelOf(kInvertedResidual)
                .MakePlan({}, {.tuning_cache = &cache, .target = other}),
            "only for this machine"));
}

TEST(Targets, MustHaveCachesOfLikelySizes) {
  const Target in_kilobytes = {HostIsa(), {32, 1024}};
  EXPECT_TRUE(Fails(
      ModelOf(kInvertedResidual).MakePlan({}, {.target = in_kilobytes}),
      "a cache of 32 bytes, at a level that must have from 16384 to 131072"));
}

TEST(Survey, SeesTheKernelsWithinAChain) {
  CatalogUse use;
  ASSERT_TRUE(
      Succeeds(ModelOf(kInvertedResidual).Survey({}, {Isa::kNeon}, use)));
  EXPECT_THAT(use.rewrites, Contains("form_chain"));
  using Kernel = CatalogUse::Kernel;
  EXPECT_THAT(use.chosen_kernels,
              testing::IsSupersetOf({Kernel("Chain", "band_by_band"),
                                     Kernel("Convolution", "depthwise"),
                                     Kernel("Pooling", "pool_vector")}));
  EXPECT_THAT(use.matched_kernels, Contains(Kernel("Convolution", "direct")));
  EXPECT_THAT(use.chosen_kernels,
              Not(Contains(Kernel("Convolution", "direct"))));
}

}  // namespace
}  // namespace tarn::test
