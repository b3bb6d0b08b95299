// `tarn run` on many inputs, and its JSON.

#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "tests/support/testing.h"
#include "tests/tools/cli/command.h"
#include "tests/tools/testdata/testdata.h"
#include "tools/cli/workload/runner.h"

namespace tarn::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr char kNegate[] = "tests/tools/testdata/negate.onnx";

Tensor Filled(int64_t side, double value) {
  return F32({1, 3, side, side}, std::vector(3 * side * side, value));
}

TEST(Series, GoesOnPastABadFileInSortedOrder) {
  WriteNpy("mixed/c.NPY", Filled(2, 3));
  WriteNpy("mixed/a", Filled(1, 1));
  Write("mixed/b.png", "");
  Write("mixed/.DS_Store", "x");
  Write("mixed/notes.txt", "x");
  const Outcome outcome =
      Spawn({"run", kNegate, "-i", Scratch("mixed"), "--json"});
  EXPECT_EQ(outcome.exit_code, 1);
  const auto lines = Lines(outcome.out);
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(
      lines[0],
      R"({"input":")" + Scratch("mixed/a") +
          R"(","outputs":[{"name":"y","dtype":"f32","shape":[1,3,1,1],"values":[-1.0,-1.0,-1.0]}]})");
  EXPECT_EQ(Json::parse(lines[1]).at("error"),
            Scratch("mixed/b.png: the file is empty"));
  EXPECT_EQ(Json::parse(lines[2]).at("outputs").at(0).at("values"),
            Json(std::vector(12, -3)));
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("array: \"notes.txt\"\n"),
                    HasSubstr("b.png: the file is empty"), Not(HasSubstr("\r")),
                    EndsWith("1 of 3 inputs failed\n")));
}

TEST(Series, CarriesStateFromFileToFile) {
  WriteNpy("steps/1.npy", F32({1, 3}, {1, 2, 3}));
  WriteNpy("steps/2.npy", F32({1, 3}, {0, 5, 20}));
  const Outcome outcome = Tarn({"run", kArithmetic, "-i", Scratch("steps"),
                                "--state", "square=a=b/c:0", "--json"});
  const auto lines = Lines(outcome.out);
  ASSERT_EQ(lines.size(), 2U);
  // The first step left its squares, and the second subtracts them.
  EXPECT_EQ(Json::parse(lines[1]).at("outputs").at(0).at("values"),
            Json({0, 1, 11}));
  EXPECT_THAT(Tarn({"bench", kArithmetic, "--state", "square=a=b/c:0", "--dim",
                    "batch=2", "--runs", "2"})
                  .out,
              HasSubstr("median"));
  EXPECT_THAT(Refusal({"run", kArithmetic, "--state", "none=a", "-i",
                       Scratch("steps")}),
              HasSubstr("\"none\""));
}

TEST(Series, NamesEachFileAndGivesANoticeOnce) {
  const Outcome outcome =
      Tarn({"run", kDigits, "-i", kSeven, SamplePath("rgb.jpg"), "--top", "1"});
  EXPECT_THAT(outcome.out,
              AllOf(StartsWith(std::string(kSeven) +
                               ":\nprobabilities: f32[1,10]\n  7 "),
                    HasSubstr("rgb.jpg:\nprobabilities")));
  EXPECT_EQ(Lines(outcome.err).size(), 1U);
}

TEST(Series, SaysOnceThatArraysAreNotNormalized) {
  const std::string x = WriteNpy("ones.npy", Filled(1, 1));
  const Outcome outcome = Tarn({"run", kNegate, "-i", x, x, "--std", "2"});
  EXPECT_THAT(outcome.out, HasSubstr("  -1 -1 -1\n"));
  EXPECT_THAT(Lines(outcome.err),
              testing::ElementsAre(HasSubstr("not to arrays")));
}

TEST(Series, KeepsEveryResultAndEveryInput) {
  const std::string inside =
      WriteNpz("results/x.npy.npz", {{"x", Filled(1, 3)}});
  EXPECT_EQ(Tarn({"run", kNegate, "-o", Scratch("results"), "-i",
                  WriteNpy("one/x.npy", Filled(1, 1)),
                  WriteNpy("two/X.npy", Filled(2, 2)), inside})
                .out,
            "");
  EXPECT_TRUE(
      Close(ArrayIn(Scratch("results/x.npy.2.npz"), "y"), Filled(1, -1)));
  EXPECT_TRUE(
      Close(ArrayIn(Scratch("results/X.npy.3.npz"), "y"), Filled(2, -2)));
  EXPECT_TRUE(Close(ArrayIn(inside + ".npz", "y"), Filled(1, -3)));
  EXPECT_TRUE(Close(ArrayIn(inside, "x"), Filled(1, 3)));
}

TEST(Series, HoldsTheOtherInputsAndFollowsValuesThatDecideShapes) {
  WriteNpy("targets/0.npy", I64({2, 3}));
  WriteNpy("targets/1.npy", I64({3, 2}));
  const auto lines =
      Lines(Tarn({"run", SamplePath("reshape.onnx"), "--json", "-i",
                  WriteNpy("six.npy", F32({6}, {1, 2, 3, 4, 5, 6})),
                  Scratch("targets")})
                .out);
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_THAT(lines[0], HasSubstr(R"("shape":[2,3])"));
  EXPECT_THAT(lines[1], HasSubstr(R"("shape":[3,2])"));
}

TEST(Series, RefusesWhatWouldLoseResults) {
  EXPECT_THAT(
      Refusal({"run", kDigits, "-i", kSeven, kSeven, "-o", Scratch("all.npz")}),
      HasSubstr("give -o a folder"));
  Write("nested/cats/a.png", "");
  EXPECT_THAT(Refusal({"run", kDigits, "-i", Scratch("nested")}),
              HasSubstr("no pictures or arrays, only \"cats\""));
  EXPECT_THAT(Refusal({"run", kArithmetic, "-i", Scratch("nested/cats"),
                       Scratch("nested/cats")}),
              HasSubstr("takes one folder"));
}

TEST(Series, ShowsProgressOnATerminalAndErasesIt) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 &&
              unlockpt(terminal) == 0);
  const Outcome outcome =
      Spawn({"run", kDigits, "-i", kSeven, kSeven, "--json"},
            absl::StrCat("export TERM=xterm; exec 2>", ptsname(terminal)));
  std::string shown;
  char chunk[256];
  for (ssize_t size = 0; (size = read(terminal, chunk, sizeof(chunk))) > 0;) {
    shown.append(chunk, size);
  }
  close(terminal);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(Lines(outcome.out).size(), 2U);
  EXPECT_THAT(shown, AllOf(HasSubstr("0/2 [...."), HasSubstr("1/2 [####"),
                           EndsWith("\r\x1b[K")));
}

TEST(Runner, PlansOnceForEachShape) {
  Workload workload = Must(Workload::Load({.model_path = kNegate}));
  WorkloadRunner runner(workload);
  double value = 0;
  for (const int64_t side : {1, 1, 2, 1, 2, 3}) {
    Must(workload.SetInputs(
        {{.path = WriteNpy("x.npy", Filled(side, ++value))}}));
    EXPECT_TRUE(Close(Must(runner.Run()).at(0).tensor, Filled(side, -value)));
  }
  EXPECT_EQ(runner.plans_made(), 3);
}

TEST(RunJson, HoldsAnyNumberAndAnyName) {
  const std::string path =
      WriteNpy("é\xff\n.npy", F32({1, 3, 1, 1}, {NAN, INFINITY, 0.1}));
  const auto lines = Lines(Tarn({"run", kNegate, "-i", path, "--json"}).out);
  ASSERT_EQ(lines.size(), 1U);
  const Json json = Json::parse(lines[0]);
  EXPECT_EQ(json.at("input"), Scratch("é\uFFFD\n.npy"));
  EXPECT_EQ(json.at("outputs").at(0).at("values"),
            Json({"NaN", "-Infinity", -0.1}));
}

TEST(RunJson, RanksWithLabels) {
  const Json json =
      Json::parse(Tarn({"run", kNegate, "--json", "--top", "2", "--labels",
                        Write("rgb.txt", "r\ng\nb"), "-i",
                        WriteNpy("x.npy", F32({1, 3, 1, 1}, {3, 1, 2}))})
                      .out);
  EXPECT_EQ(
      json.at("outputs").at(0).at("top"),
      Json::parse(
          R"([[{"index": 1, "score": -1, "label": "g"}, {"index": 2, "score": -2, "label": "b"}]])"));
}

}  // namespace
}  // namespace tarn::test
