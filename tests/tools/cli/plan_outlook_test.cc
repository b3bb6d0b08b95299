// `inspect` and `convert` say whether a model can be planned.

#include <string>

#include "nlohmann/json.hpp"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"
#include "tests/tools/cli/command.h"
#include "tests/tools/testdata/testdata.h"

namespace tarn::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr char kWarning[] = "warning: the model cannot be planned: ";

std::string Save(const onnx::Graph& graph) {
  return Write("outlook.onnx",
               ModelOf(graph, /*opset=*/13).SerializeAsString());
}

// The branches give different ranks.
std::string IfOnData(const Dims& dims) {
  const onnx::Graph once = GraphOf({}, {NodeOf("a = Neg x")}, "a");
  const onnx::Graph other = GraphOf({}, {NodeOf("b = Neg most")}, "b");
  return Save(
      GraphOf({Input("x", dims)},
              {NodeOf("most = ReduceMax x", {IntAttribute("keepdims", 0)}),
               NodeOf("c = Greater most zero"),
               NodeOf("z = If c", {GraphAttribute("then_branch", once),
                                   GraphAttribute("else_branch", other)}),
               NodeOf("y = Abs z")},
              "y", {Initializer("zero", F32({}, {0}))}));
}

Json Planning(Arguments arguments) {
  arguments.insert(arguments.begin(), {"inspect", "--json"});
  return Json::parse(Tarn(arguments).out).at("planning");
}

std::string ConvertSays(const std::string& path) {
  return Tarn({"convert", path, "-o", Scratch("outlook.tarn")}).err;
}

void ExpectImpossible(const std::string& path, const std::string& cause) {
  const auto warning = AllOf(HasSubstr(kWarning), HasSubstr(cause));
  EXPECT_THAT(ConvertSays(path), warning);
  EXPECT_THAT(Tarn({"inspect", Scratch("outlook.tarn")}).err, warning);

  const Outcome text = Tarn({"inspect", path});
  EXPECT_THAT(text.err, warning);
  EXPECT_THAT(text.out, HasSubstr("planning\n  the model cannot be planned"));
  const Outcome dot = Tarn({"inspect", path, "--dot"});
  EXPECT_THAT(dot.err, warning);
  EXPECT_THAT(dot.out, ContainsRegex("graph .*cannot be planned"));
  const Json json = Planning({path});
  EXPECT_EQ(json.at("verdict"), "impossible");
  EXPECT_THAT(json.at("reason").get<std::string>(), HasSubstr(cause));
}

TEST(PlanOutlook, IsImpossibleWhereARankDependsOnData) {
  ExpectImpossible(IfOnData({1, 100}), "If");
  EXPECT_THAT(Refusal({"inspect", IfOnData({1, 100}), "--html"}),
              HasSubstr("If"));
}

TEST(PlanOutlook, LooksPastOpenDimensions) {
  ExpectImpossible(IfOnData({2, kOpenDim}), "\"x\" as [2,224]");
  ExpectImpossible(IfOnData({kOpenDim, 100}), "If");
}

TEST(PlanOutlook, IsImpossibleForAModelThatDoesNotLoad) {
  const std::string path = SamplePath("unknown.onnx");
  EXPECT_THAT(Tarn({"inspect", path, "--dot"}).err,
              AllOf(HasSubstr(kWarning), HasSubstr("Frobnicate")));
  EXPECT_EQ(Planning({path}).at("verdict"), "impossible");
}

TEST(PlanOutlook, BlamesALimitOnlyForSizesThatAreGiven) {
  const std::string path = SamplePath("negate.onnx");
  const std::string limit = "--limit=max_plan_bytes=1K";
  EXPECT_EQ(Planning({path, limit}).at("verdict"), "unknown");
  EXPECT_EQ(Planning({path, limit, "--dim", "side=100"}).at("verdict"),
            "impossible");
}

TEST(PlanOutlook, SaysNothingOfOpenDimensionsAlone) {
  const std::string path = SamplePath("pool.onnx");
  EXPECT_EQ(Planning({path}),
            Json({{"verdict", "possible"}, {"reason", nullptr}}));
  const Outcome outcome = Tarn({"inspect", path});
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out + ConvertSays(path), Not(HasSubstr("plan")));
}

TEST(PlanOutlook, NamesTheValuesThatAPlanNeeds) {
  const std::string path = SamplePath("reshape.onnx");
  EXPECT_EQ(Planning({path}).at("verdict"), "needs_values");
  EXPECT_THAT(ConvertSays(path), AllOf(HasSubstr("value of input \"target\""),
                                       Not(HasSubstr("warning"))));
  const std::string target = "target=" + WriteNpy("target.npy", I64({2, 3}));
  EXPECT_EQ(Planning({path, "-i", target}).at("verdict"), "possible");
}

TEST(PlanOutlook, DoesNotHoldABadGuessAgainstTheModel) {
  const std::string path =
      Save(GraphOf({Input("x", {kOpenDim})}, {NodeOf("y = Reshape x target")},
                   "y", {Initializer("target", I64({2, 3}))}));
  EXPECT_EQ(Planning({path}).at("verdict"), "unknown");
  EXPECT_THAT(ConvertSays(path), Not(HasSubstr("warning")));
  EXPECT_EQ(Planning({path, "--dim", "n=6"}).at("verdict"), "possible");
}

}  // namespace
}  // namespace tarn::test
