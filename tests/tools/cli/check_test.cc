// `tarn check`, and the comparison behind it.

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "tests/support/testing.h"
#include "tests/tools/cli/command.h"
#include "tests/tools/testdata/testdata.h"
#include "tools/cli/check/comparison.h"

namespace tarn::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

Tensor Difference() { return F32({2, 3}, {-1, 1, 3, -3, -1, 9}); }
Tensor Rectified() { return F32({2, 3}, {0, 1, 3, 0, 0, 9}); }
Tensor Square() { return F32({2, 3}, {0, 4, 16, 36, 64, 100}); }

Outcome Check(const std::vector<NamedTensor>& expected, Arguments flags = {}) {
  flags.insert(flags.begin(), {"check", kArithmetic, "-i", ArithmeticInputs(),
                               "--expect", WriteNpz("expected.npz", expected)});
  return Spawn(flags);
}

// What a check that must fail prints.
std::string Failure(const std::vector<NamedTensor>& expected,
                    const Arguments& flags = {}) {
  const Outcome outcome = Check(expected, flags);
  EXPECT_EQ(outcome.exit_code, 1);
  return outcome.out + outcome.err;
}

// A TensorProto of a small f32 matrix.
void WriteProto(const std::string& path, const std::string& name,
                const Tensor& matrix) {
  const auto byte = [](int64_t value) {
    return std::string(1, static_cast<char>(value));
  };
  Write(path, "\x08" + byte(matrix.dims()[0]) + "\x08" +
                  byte(matrix.dims()[1]) + "\x10\x01\x42" +
                  byte(std::ssize(name)) + name + "\x4a" +
                  byte(matrix.bytes()) +
                  std::string(matrix.data<char>(), matrix.bytes()));
}

TEST(Check, PassesRightTensorsByNameOrByPosition) {
  EXPECT_EQ(Check({{"square", Square()},
                   {"difference", Difference()},
                   {"out/relu:0", Rectified()}})
                .exit_code,
            0);
  EXPECT_EQ(Check({{"arr_1", Square()}, {"arr_0", Rectified()}}).exit_code, 0);
  Tarn({"check", kArithmetic, "-i", ArithmeticInputs(), "--expect",
        WriteNpy("square.npy", Square()),
        "out/relu:0=" + WriteNpy("relu.npy", Rectified())});
  EXPECT_THAT(Check({{"square", Square()}}).err,
              HasSubstr("nothing is expected of output \"out/relu:0\""));
}

TEST(Check, FindsTheLargestErrorAndHeedsTolerances) {
  const std::vector<NamedTensor> off = {
      {"square", F32({2, 3}, {0.25, 4, 16, 36, 64.5, 100})}};
  EXPECT_THAT(
      Failure(off),
      AllOf(HasSubstr(
                "largest error 0.5 at [1,1]: 64, expected 64.5; 2 of 6 wrong"),
            Not(HasSubstr("the first to"))));
  EXPECT_THAT(Failure(off, {"--rtol", "0.01"}),
              HasSubstr("largest error 0.25 at [0,0]"));
  EXPECT_EQ(Check(off, {"--atol", "0.5"}).exit_code, 0);
  EXPECT_EQ(Check(off, {"--atol", "nan"}).exit_code, 2);
}

TEST(Check, NamesTheFirstNodeInGraphOrder) {
  const std::vector<NamedTensor> wrong = {{"out/relu:0", Square()},
                                          {"square", Square()},
                                          {"difference", Rectified()}};
  EXPECT_THAT(
      Failure(wrong),
      HasSubstr(
          R"(go wrong is node "subtract" (Sub), which makes "difference")"));
  const Json json = Json::parse(Check(wrong, {"--json"}).out);
  EXPECT_EQ(json.at("passed"), false);
  EXPECT_EQ(
      json.at("first_wrong"),
      Json::parse(
          R"({"tensor": "difference", "node": "subtract", "op": "Sub"})"));
  EXPECT_EQ(
      json.at("tensors").at(0),
      Json::parse(R"({"name": "difference", "dtype": "f32", "shape": [2, 3],
      "passed": false, "expected_dtype": "f32", "expected_shape": [2, 3], "wrong_elements": 3,
      "max_error": 3, "index": [1, 0], "actual": -3, "expected": 0})"));
}

TEST(Check, FailsOnAnotherShapeOrKindOfType) {
  EXPECT_THAT(Failure({{"square", Must(Square().Reshaped({3, 2}))}}),
              HasSubstr("expected f32[3,2]"));
  EXPECT_THAT(Failure({{"square",
                        MakeTensor(DType::kI32, {2, 3}, Elements(Square()))}}),
              HasSubstr("expected i32[2,3]"));
  EXPECT_EQ(
      Check({{"square", MakeTensor(DType::kF64, {2, 3}, Elements(Square()))}})
          .exit_code,
      0);
}

TEST(Check, NeverPassesWhatItDidNotCompare) {
  EXPECT_THAT(Failure({}), HasSubstr("holds no arrays"));
  EXPECT_THAT(Failure({{"sqare", Square()}}), HasSubstr("no such tensor"));
  EXPECT_THAT(Failure({{"square", Square()},
                       {"difference", Difference()},
                       {"typo", Square()}},
                      {"--json"}),
              AllOf(HasSubstr(R"("unmatched":["typo"])"),
                    HasSubstr(R"("name":"difference")")));
  EXPECT_THAT(Refusal({"check", kArithmetic, "-i", ArithmeticInputs(),
                       "--expect", ArithmeticInputs()}),
              HasSubstr("only inputs"));
  EXPECT_THAT(Refusal({"check", kDigits, "--expect", "examples/digits"}),
              HasSubstr("no folder of ONNX test data"));
}

TEST(Check, ReadsFoldersOfTestData) {
  const auto write_set = [](const std::string& set, double square) {
    WriteProto(set + "/input_0.pb", "", F32({1, 3}, {1, 2, 3}));
    WriteProto(set + "/input_1.pb", "", F32({1, 3}, {2, 2, 2}));
    WriteProto(set + "/output_0.pb", "", F32({1, 3}, {0, 0, 1}));
    WriteProto(set + "/output_1.pb", "square", F32({1, 3}, {1, 4, square}));
  };
  write_set("data/test_data_set_2", 9);
  write_set("data/test_data_set_10", 8);
  Tarn({"check", kArithmetic, "--expect", Scratch("data/test_data_set_2")});
  const Outcome both =
      Spawn({"check", kArithmetic, "--json", "--expect", Scratch("data")});
  EXPECT_EQ(both.exit_code, 1);
  EXPECT_THAT(Lines(both.out),
              testing::ElementsAre(HasSubstr(R"(set_2","passed":true)"),
                                   HasSubstr(R"(set_10","passed":false)")));
  EXPECT_THAT(both.err, HasSubstr("1 of 2 sets"));
}

TEST(Run, GivesAProtoToTheInputThatItNames) {
  WriteProto("second.pb", "a=b/c:0", F32({1, 3}, {1, 1, 1}));
  WriteProto("first.pb", "", F32({1, 3}, {1, 2, 3}));
  EXPECT_THAT(Tarn({"run", kArithmetic, "--output", "difference", "-i",
                    Scratch("second.pb"), Scratch("first.pb")})
                  .out,
              EndsWith("  0 1 2\n"));
}

TEST(Compare, TakesNanAndInfinityAsValues) {
  constexpr Tolerance kAny = {1e30, 1e30};
  const std::vector<double> values = {NAN, INFINITY, -INFINITY, 1};
  for (size_t i = 0; i < values.size(); ++i) {
    for (size_t j = 0; j < values.size(); ++j) {
      const Comparison found =
          Compare(F32({}, {values[i]}), F32({}, {values[j]}), kAny)
              .value_or(Comparison{.wrong = -1});
      EXPECT_EQ(found.wrong, i == j ? 0 : 1) << i << j;
    }
  }
}

TEST(Compare, AllowsIntegersTheirSteps) {
  const Tensor actual = MakeTensor(DType::kI8, {3}, {-128, 5, 7});
  const Tensor expected = MakeTensor(DType::kI8, {3}, {-127, 5, 9});
  EXPECT_EQ(Compare(actual, expected, {.steps = 1}).value().wrong, 1);
  EXPECT_EQ(Compare(actual, expected, {.steps = 2}).value().wrong, 0);
}

TEST(Compare, WantsIntegersExact) {
  const Comparison found =
      Compare(I64({5, INT64_MAX}), I64({5, INT64_MAX - 1}), {1, 1})
          .value_or(Comparison());
  EXPECT_EQ(found.wrong, 1);
  EXPECT_EQ(found.worst, 1);
  EXPECT_EQ(found.error, 1);
}

}  // namespace
}  // namespace tarn::test
