// A refusal leads with the first cause, and lists the other obstacles.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// Why the model does not load, or else why it has no plan.
std::string RefusalOf(const onnx::Model& proto) {
  const std::string bytes = proto.SerializeAsString();
  const absl::StatusOr<Model> model = LoadModelFromBuffer(
      {reinterpret_cast<const std::byte*>(bytes.data()), bytes.size()});
  return std::string(
      (model.ok() ? model->MakePlan().status() : model.status()).message());
}

// "top" is the largest element of the data "x"; "c" whether it is positive, and
// "k" it as a list of one integer. All of `outputs` are needed.
onnx::Model OnData(std::vector<onnx::Node> nodes, const std::string& outputs,
                   const Dims& dims = {2, 10, 10}) {
  nodes.insert(nodes.begin(),
               {NodeOf("top = ReduceMax x", {IntAttribute("keepdims", 0)}),
                NodeOf("c = Greater top zero"),
                NodeOf("i = Cast top", {IntAttribute("to", kOnnxI64)}),
                NodeOf("k = Unsqueeze i axis")});
  return ModelOf(GraphOf(
      {Input("x", dims)}, nodes, outputs,
      {Initializer("zero", F32({}, {0})), Initializer("axis", I64({0}))}));
}

onnx::Node If(const std::string& text, const std::string& if_true,
              const std::string& if_false) {
  return NodeOf(
      text,
      {GraphAttribute("then_branch", GraphOf({}, {NodeOf(if_true)}, "t")),
       GraphAttribute("else_branch", GraphOf({}, {NodeOf(if_false)}, "t"))});
}

TEST(Refusal, LeadsWithTheIfThatHidesARankFromALaterNode) {
  EXPECT_THAT(
      RefusalOf(OnData({If("gate = If c", "t = Flatten x", "t = Neg x"),
                        NodeOf("y = Flatten gate", {IntAttribute("axis", -1)})},
                       "y")),
      AllOf(StartsWith("node \"gate\" (If)"), Not(HasSubstr("Flatten"))));
}

TEST(Refusal, ListsEveryKindOnLoadingInTheGraphsOrder) {
  const onnx::Graph body =
      GraphOf({Input("trip", {}, kOnnxI64), Input("more", {}, kOnnxBool)},
              {NodeOf("z = acme:Bend x")}, "more z");
  EXPECT_THAT(
      RefusalOf(OnData({NodeOf("r = Reshape x k"),
                        NodeOf("a = Relu x", {IntAttribute("leak", 1)}),
                        NodeOf("b = Abs a", {IntAttribute("unknown", 1)}),
                        NodeOf("fine = Flatten b", {IntAttribute("axis", -1)}),
                        NodeOf("l = Loop _ _", {GraphAttribute("body", body)}),
                        If("gate = If c", "t = acme:Warp x", "t = Neg x")},
                       "r fine l gate")),
      AllOf(StartsWith("node \"a\" (Relu)"), Not(HasSubstr("fine")),
            ContainsRegex("3 more obstacles:\n  Abs.*unknown.*"
                          "\n  acme.Bend.*\n  acme.Warp")));
}

TEST(Refusal, ListsAnInputsTypeWithTheOperators) {
  constexpr int kOnnxString = 8;
  EXPECT_THAT(RefusalOf(ModelOf(GraphOf({Input("text", {1}, kOnnxString)},
                                        {NodeOf("y = acme:Split text")}, "y"))),
              AllOf(StartsWith("input \"text\": "), HasSubstr("string"),
                    HasSubstr("acme.Split")));
}

TEST(Refusal, StaysShort) {
  std::vector<onnx::Node> nodes = {NodeOf("t0 = Neg x")};
  for (int i = 1; i <= 20'000; ++i) {
    nodes.push_back(NodeOf(absl::StrCat("t", i, " = acme:Op", i, " t", i - 1)));
  }
  const std::string refusal = RefusalOf(OnData(nodes, "t20000"));
  EXPECT_THAT(refusal, AllOf(StartsWith("node \"t1\" (acme.Op1)"),
                             HasSubstr("19999 more obstacles")));
  EXPECT_LT(refusal.size(), 3000);
}

}  // namespace
}  // namespace tarn::test
