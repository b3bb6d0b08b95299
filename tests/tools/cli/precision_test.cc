// --precision, and what `tarn check` says that half costs.

#include <cmath>
#include <limits>
#include <string>

#include "engine/base/target.h"
#include "nlohmann/json.hpp"
#include "tests/support/testing.h"
#include "tests/tools/cli/command.h"
#include "tests/tools/testdata/testdata.h"
#include "tools/cli/check/comparison.h"
#include "tools/cli/check/half_cost.h"

namespace tarn::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

HalfCost CostOf(const Tensor& in_half, const Tensor& in_f32) {
  HalfCost cost(HalfMath::kF16, /*max_error=*/0.05);
  cost.Add("a.npy", {{"y", in_half}}, {{"y", in_f32}});
  return cost;
}

TEST(HalfCost, PoolsTheErrorsAndNamesTheInputsThatSuffer) {
  HalfCost cost(HalfMath::kF16, /*max_error=*/0.11);
  cost.Add("kept.jpg", {{"y", F32({1, 2}, {6, 8})}},
           {{"y", F32({1, 2}, {6, 8})}});
  cost.Add("lost.jpg", {{"y", F32({1, 2}, {4, 3})}},
           {{"y", F32({1, 2}, {3, 4})}});
  const auto output = cost.ToJson()["outputs"][0];
  EXPECT_DOUBLE_EQ(output["relative_error"].get<double>(),
                   std::sqrt(2.0 / 125));
  EXPECT_EQ(output["max_error"], 1);
  EXPECT_EQ(output["worst_input"], "lost.jpg");
  EXPECT_EQ(output["same_best_class"], 0.5);
  EXPECT_EQ(output["other_best_class"].dump(), R"(["lost.jpg"])");
  EXPECT_FALSE(cost.passed());
  EXPECT_THAT(
      cost.ToText(),
      AllOf(HasSubstr("on 2 inputs: failed"), HasSubstr("relative error 12.6%"),
            HasSubstr("another best class for \"lost.jpg\"")));
}

TEST(HalfCost, FailsWhatOverflowsOrChangesShape) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  EXPECT_TRUE(CostOf(F32({1}, {104}), F32({1}, {100})).passed());
  EXPECT_FALSE(CostOf(F32({1}, {106}), F32({1}, {100})).passed());
  EXPECT_FALSE(CostOf(F32({1}, {kInfinity}), F32({1}, {7e4})).passed());
  EXPECT_THAT(CostOf(F32({1}, {kInfinity}), F32({1}, {7e4})).ToText(),
              HasSubstr("overflows"));
  EXPECT_FALSE(CostOf(F32({1}, {std::nan("")}), F32({1}, {1})).passed());
  EXPECT_FALSE(CostOf(F32({1}, {1}), F32({1}, {kInfinity})).passed());
  EXPECT_TRUE(CostOf(F32({1}, {kInfinity}), F32({1}, {kInfinity})).passed());
  const HalfCost fewer_boxes = CostOf(F32({1}, {1}), F32({2}, {1, 1}));
  EXPECT_FALSE(fewer_boxes.passed());
  EXPECT_THAT(fewer_boxes.ToText(), HasSubstr("another shape for \"a.npy\""));
}

TEST(HalfCost, ScalesTheToleranceByTheLargestExpected) {
  EXPECT_EQ(Compare(F32({3}, {-200, 1.5, 2.5}), F32({3}, {-200, 0, 0}),
                    {.of_largest = 0.01})
                .value()
                .wrong,
            1);
}

TEST(PrecisionFlag, SaysWhereItChangesNothing) {
  const Outcome half =
      Tarn({"run", kDigits, "-i", kSeven, "--precision", "half"});
  if (Target::Host().half == HalfMath::kNone) {
    EXPECT_THAT(half.err, HasSubstr("half changes nothing on this machine"));
    EXPECT_EQ(half.out, Tarn({"run", kDigits, "-i", kSeven}).out);
  } else {
    EXPECT_THAT(half.err, Not(HasSubstr("changes nothing")));
  }
  const Outcome plan = Tarn({"inspect", kDigits, "--plan", "--json",
                             "--precision", "half", "--target", "cortex-a53"});
  EXPECT_THAT(plan.err, HasSubstr("half changes nothing on cortex-a53"));
  EXPECT_EQ(Json::parse(plan.out)["precision"], "f32");
}

TEST(PrecisionFlag, PacksForIt) {
  const std::string path = Scratch("half.tarn");
  EXPECT_THAT(Tarn({"convert", kDigits, "-o", path, "--pack", "--target",
                    "arm64", "--precision", "half"})
                  .err,
              AllOf(HasSubstr("packed for arm64 in half precision"),
                    Not(HasSubstr("changes nothing"))));
  const Json plan =
      Json::parse(Tarn({"inspect", path, "--plan", "--json", "--target",
                        "cortex-a55", "--precision", "half"})
                      .out);
  EXPECT_EQ(plan["precision"], "half");
  EXPECT_EQ(plan["packed_for"][0]["precision"], "half");
  EXPECT_GT(plan["packed_bytes_from_file"], 0);
  EXPECT_EQ(plan["packed_bytes_afresh"], 0);

  EXPECT_THAT(Tarn({"convert", kDigits, "-o", path, "--pack", "--target",
                    "cortex-a53", "--precision", "half"})
                  .err,
              Not(HasSubstr("in half precision")));
  const Json file = Json::parse(Tarn({"inspect", path, "--json"}).out);
  EXPECT_EQ(file["packed_for"][0]["precision"], "f32");
}

TEST(PrecisionFlag, IsRefusedWhereItWouldDoNothing) {
  EXPECT_THAT(Refusal({"run", kDigits, "--precision", "f16"}, 2),
              HasSubstr("f32 or half"));
  Refusal({"convert", kDigits, "-o", Scratch("m.tarn"), "--precision", "half"},
          2);
  Refusal({"inspect", kDigits, "--precision", "half"}, 2);
  EXPECT_THAT(Refusal({"check", kDigits, "-i", kSeven}, 2),
              HasSubstr("--expect or --precision half"));
  Refusal({"check", kDigits, "--expect", "y.npy", "--target", "arm64"}, 2);
  Refusal({"check", kDigits, "--expect", "y.npy", "--max-error", "1"}, 2);
  Refusal({"check", kDigits, "--precision", "half", "--atol", "1"}, 2);
}

TEST(CheckHalf, ComparesAFolderWithF32) {
  Write("sevens/a.png", FileContent(kSeven));
  Write("sevens/b.png", FileContent(kSeven));
  const Outcome outcome = Tarn({"check", kDigits, "-i", Scratch("sevens"),
                                "--precision", "half", "--json"});
  EXPECT_THAT(outcome.err, Not(HasSubstr("changes nothing")));
  const Json cost = Json::parse(outcome.out)["against_f32"];
  EXPECT_EQ(cost["arithmetic"],
            Target::Host().half == HalfMath::kBf16 ? "bf16" : "f16");
  EXPECT_EQ(cost["inputs"], 2);
  EXPECT_EQ(cost["outputs"][0]["same_best_class"], 1);
  EXPECT_GT(cost["outputs"][0]["relative_error"], 0);
  EXPECT_EQ(Spawn({"check", kDigits, "-i", kSeven, "--precision", "half",
                   "--max-error", "0"})
                .exit_code,
            1);

  Write("sevens/c.png", "no picture");
  EXPECT_THAT(Refusal({"check", kDigits, "-i", Scratch("sevens"), "--precision",
                       "half"}),
              HasSubstr("c.png"));
  EXPECT_THAT(Refusal({"check", kDigits, "--precision", "half"}),
              HasSubstr("no value for input"));
}

TEST(CheckHalf, TakesTheFlagsOfTuning) {
  EXPECT_THAT(Tarn({"check", kDigits, "-i", kSeven, "--precision", "half",
                    "--tune", "--tune-cache", Scratch("timings")})
                  .out,
              HasSubstr("passed"));
}

TEST(CheckHalf, CostsNothingOnACoreWithoutIt) {
  EXPECT_THAT(Tarn({"check", kDigits, "-i", kSeven, "--precision", "half",
                    "--target", "cortex-a53", "--max-error", "0"})
                  .out,
              AllOf(HasSubstr("f32 arithmetic against f32, on 1 input: passed"),
                    HasSubstr("relative error 0%")));
}

TEST(CheckHalf, AlsoComparesWithWhatIsExpected) {
  const std::string right = Scratch("scores.npy");
  Tarn({"run", kDigits, "-i", kSeven, "-o", right});
  const Json passed =
      Json::parse(Tarn({"check", kDigits, "-i", kSeven, "--precision", "half",
                        "--expect", right, "--json"})
                      .out);
  EXPECT_EQ(passed["tensors"][0]["passed"], true);
  EXPECT_EQ(passed["against_f32"]["passed"], true);

  const std::string wrong = WriteNpy(
      "other.npy", RandomTensor(DType::kF32, ReadNpy(right).dims(), 1));
  const Outcome failed = Spawn({"check", kDigits, "-i", kSeven, "--precision",
                                "half", "--expect", wrong});
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_THAT(failed.out, AllOf(HasSubstr("other.npy: failed"),
                                HasSubstr("on 1 input: passed")));
}

}  // namespace
}  // namespace tarn::test
