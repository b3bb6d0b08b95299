// The structure of models: order, names, functions, branches, half floats.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// From an input "x" of two floats to an output "y".
onnx::Model Through(const std::vector<onnx::Node>& nodes) {
  return ModelOf(GraphOf({Input("x", {2})}, nodes, "y"));
}

std::vector<double> OnOneAndMinusTwo(const absl::StatusOr<Model>& model) {
  return Elements(Must(Evaluate(model, {F32({2}, {1, -2})})).front());
}

onnx::Node If(const std::string& text, const onnx::Graph& if_true,
              const onnx::Graph& if_false) {
  return NodeOf(text, {GraphAttribute("then_branch", if_true),
                       GraphAttribute("else_branch", if_false)});
}

onnx::Function& AddFunction(onnx::Model& model, const std::string& name,
                            const std::vector<onnx::Node>& nodes) {
  onnx::Function& function = *model.add_functions();
  function.set_domain("local");
  function.set_name(name);
  function.add_input("x");
  function.add_output("y");
  function.mutable_node()->Add(nodes.begin(), nodes.end());
  return function;
}

TEST(OnnxGraph, SortsNodesAndKeepsNames) {
  const Model model =
      Must(Load(Through({NodeOf("y = Relu n"), NodeOf("n = Neg x")})));
  EXPECT_THAT(OnOneAndMinusTwo(model), ElementsAre(0, 2));
  EXPECT_EQ(model.graph().nodes().front().outputs.front()->name, "n");
}

TEST(OnnxGraph, SortsALongChainWithoutRecursion) {
  std::vector<onnx::Node> nodes = {NodeOf("t0 = Neg x")};
  for (int i = 1; i < 50'000; ++i) {
    nodes.push_back(NodeOf(absl::StrCat("t", i, " = Identity t", i - 1)));
  }
  nodes.back().set_output(0, "y");
  std::ranges::reverse(nodes);
  EXPECT_THAT(OnOneAndMinusTwo(Load(Through(nodes))), ElementsAre(-1, 2));
}

TEST(OnnxGraph, RefusesBrokenWiring) {
  EXPECT_TRUE(Fails(Load(Through({NodeOf("y = Add x z"), NodeOf("z = Neg y")})),
                    "has a cycle"));
  EXPECT_TRUE(Fails(Load(Through({NodeOf("y = Neg x"), NodeOf("y = Abs x")})),
                    "is made by both"));
  EXPECT_TRUE(Fails(Load(Through({NodeOf("y = Neg z")})),
                    "node \"y\" (Neg): no input, initializer or node gives"));
  EXPECT_TRUE(Fails(Load(Through({NodeOf("y = Add _ x")})), "0 is missing"));
  EXPECT_TRUE(Fails(Load(Through({NodeOf("y = Neg x x")})), "at most 1"));
  EXPECT_TRUE(Fails(Load(Through({NodeOf("y z = Neg x")})), "output 1"));
}

TEST(OnnxGraph, RefusesAttributesThatItWouldMisread) {
  EXPECT_TRUE(
      Fails(Load(Through({NodeOf("y = Neg x", {IntAttribute("z", 1)})})),
            "attribute \"z\" is not supported"));
  EXPECT_TRUE(Fails(
      Load(Through({NodeOf("y = LeakyRelu x", {IntAttribute("alpha", 1)})})),
      "attribute \"alpha\" must be a float"));
}

TEST(OnnxGraph, ListsEveryUnsupportedOperatorThatIsNeeded) {
  const onnx::Model model =
      Through({NodeOf("a = acme:Bend x"), NodeOf("b = acme:Bend a"),
               NodeOf("unneeded = acme:Twist x"), NodeOf("y = acme:Warp b")});
  EXPECT_TRUE(Fails(Load(model),
                    R"(node "a" (acme.Bend): the operator is not supported
There are 2 more obstacles:
  acme.Bend (1 node, "b"): the operator is not supported
  acme.Warp (1 node, "y"): the operator is not supported)"));
}

TEST(OnnxGraph, GivesInnerTensorsWithoutWhatFollows) {
  const onnx::Model model =
      Through({NodeOf("n = Neg x"), NodeOf("y = acme:Warp n")});
  EXPECT_THAT(OnOneAndMinusTwo(Load(model, {{"n"}})), ElementsAre(-1, 2));
  EXPECT_TRUE(Fails(Load(model, {{"m"}}), "tensor \"m\""));
}

TEST(OnnxGraph, InitializersAreNoInputsAndStampsRefuseNothing) {
  onnx::Model model = ModelOf(
      GraphOf({Input("w", {2}), Input("x", {2})}, {NodeOf("y = Add x w")}, "y",
              {Initializer("w", F32({2}, {10, 20}))}),
      /*opset=*/99);
  model.set_ir_version(99);
  EXPECT_THAT(OnOneAndMinusTwo(Load(model)), ElementsAre(11, 18));
}

TEST(OnnxGraph, DeclaredShapesAreHints) {
  onnx::Model model = ModelOf(
      GraphOf({Input("x", {kOpenDim, -1, 2})}, {NodeOf("y = Neg x")}, "y"));
  *model.mutable_graph()->mutable_output(0) = Input("y", {1, kOpenDim, 2});
  EXPECT_THAT(Must(Load(model)).warnings(), IsEmpty());

  *model.mutable_graph()->mutable_output(0) = Input("y", {1, 1, 3});
  const Model loaded = Must(Load(model));
  EXPECT_THAT(loaded.warnings(),
              ElementsAre(HasSubstr("declared as f32[1,1,3]")));
  const Graph& graph = loaded.graph();
  EXPECT_EQ(ToString(graph.outputs().front().var->desc, graph.dim_names()),
            "f32[n,?,2]");
}

TEST(OnnxGraph, ShowsADeclaredNameButDoesNotPlanByIt) {
  onnx::Model model =
      ModelOf(GraphOf({Input("x", {kOpenDim}), Input("z", {-1})},
                      {NodeOf("y = Add x z")}, "y"));
  *model.mutable_graph()->mutable_output(0) = Input("y", {kOpenDim});
  const Model loaded = Must(Load(model));
  const Graph graph = Must(loaded.InferShapes());
  EXPECT_EQ(ToString(graph.outputs().front().var->desc, graph.dim_names()),
            "f32[n]");
  const auto plan = Must(loaded.MakePlan({.shapes = {{"x", {1}}, {"z", {5}}}}));
  EXPECT_EQ(plan->outputs.front().dims, Dims{5});
}

TEST(OnnxGraph, ComputesHalvesInF32AndNarrowsOnce) {
  // In f16, 2048 + 1 is 2048.
  const auto model = Load(ModelOf(
      GraphOf({Input("x", {1}, kOnnxF16)},
              {NodeOf("a = Add x one"), NodeOf("y = Sub a x")}, "y",
              {Initializer("one", MakeTensor(DType::kF16, {1}, {1}))})));
  const Tensor y =
      Must(Evaluate(model, {MakeTensor(DType::kF16, {1}, {2048})})).front();
  EXPECT_TRUE(Close(y, MakeTensor(DType::kF16, {1}, {1}), 0));
}

TEST(OnnxFunctions, InlinesWithAttributesAndDefaults) {
  onnx::Model model =
      Through({NodeOf("a = local:Leak x", {FloatAttribute("slope", 3)}),
               NodeOf("y = local:Outer a")});
  onnx::Attribute reference;
  reference.set_name("alpha");
  reference.set_ref_attr_name("slope");
  *AddFunction(model, "Leak", {NodeOf("y = LeakyRelu x", {reference})})
       .add_attribute_proto() = FloatAttribute("slope", 5);
  AddFunction(model, "Outer", {NodeOf("y = local:Leak x")});
  EXPECT_THAT(OnOneAndMinusTwo(Load(model)), ElementsAre(1, -30));
}

TEST(OnnxFunctions, RefusesRecursionAndExplosion) {
  onnx::Model model = Through({NodeOf("y = local:F0 x")});
  onnx::Model recursive = model;
  AddFunction(recursive, "F0", {NodeOf("y = local:F0 x")});
  EXPECT_TRUE(Fails(Load(recursive), "nested more than 64 deep"));

  for (int i = 0; i < 40; ++i) {
    const std::string next = absl::StrCat("local:F", i + 1);
    AddFunction(model, absl::StrCat("F", i),
                {NodeOf("t = " + next + " x"), NodeOf("y = " + next + " t")});
  }
  AddFunction(model, "F40", {NodeOf("y = Identity x")});
  EXPECT_TRUE(Fails(Load(model), "expand to more than"));
}

TEST(OnnxFunctions, ANodeWithManyInputsCountsAsMany) {
  onnx::Model model =
      Through({NodeOf("t = local:Join x"), NodeOf("y = local:Join t")});
  std::string join = "y = Max";
  for (int i = 0; i < 30; ++i) join += " x";
  AddFunction(model, "Join", {NodeOf(join)});
  const LoadOptions options = {.limits = {.max_nodes = 100}};
  EXPECT_TRUE(Succeeds(Load(model, options).status()));
  for (int i = 0; i < 10000; ++i) join += " x";
  *model.mutable_functions(0)->mutable_node(0) = NodeOf(join);
  EXPECT_TRUE(Fails(Load(model, options), "functions expand to more than 100"));
}

TEST(OnnxIf, AKnownConditionLeavesOutTheOtherBranch) {
  onnx::Model model =
      Through({If("y = If c", GraphOf({}, {NodeOf("t = NonZero n")}, "t"),
                  GraphOf({}, {NodeOf("t = Relu n")}, "t")),
               NodeOf("n = Neg x")});
  *model.mutable_graph()->add_initializer() =
      Initializer("c", MakeTensor(DType::kBool, {}, {0}));
  EXPECT_THAT(OnOneAndMinusTwo(Load(model)), ElementsAre(0, 2));
}

// How PyTorch exports x.squeeze(0) when the size of that axis is open.
TEST(OnnxIf, WaitsForShapes) {
  const auto model = Load(ModelOf(GraphOf(
      {Input("x", {kOpenDim, 2})},
      {NodeOf("n = Shape x", {IntAttribute("end", 1)}),
       NodeOf("c = Equal n one"),
       If("s = If c", GraphOf({}, {NodeOf("t = Squeeze x zero")}, "t"),
          GraphOf({}, {NodeOf("t = Identity x")}, "t")),
       NodeOf("y = Neg s")},
      "y", {Initializer("one", I64({1})), Initializer("zero", I64({0}))})));
  EXPECT_TRUE(Close(Must(Evaluate(model, {F32({1, 2}, {1, 2})})).front(),
                    F32({2}, {-1, -2})));
  EXPECT_TRUE(Close(Must(Evaluate(model, {F32({2, 2}, {1, 2, 3, 4})})).front(),
                    F32({2, 2}, {-1, -2, -3, -4})));
}

TEST(OnnxIf, NestsAndWaitsForInputs) {
  const onnx::Graph inner =
      GraphOf({},
              {If("u = If d", GraphOf({}, {NodeOf("t = Neg x")}, "t"),
                  GraphOf({}, {NodeOf("t = Abs x")}, "t"))},
              "u");
  const auto model = Load(ModelOf(GraphOf(
      {Input("x", {2}), Input("c", {}, kOnnxBool), Input("d", {}, kOnnxBool)},
      {If("y = If c", inner, GraphOf({}, {NodeOf("t = Relu x")}, "t"))}, "y")));
  const auto run = [&](double c, double d) {
    return Elements(Must(Evaluate(model, {F32({2}, {1, -2}),
                                          MakeTensor(DType::kBool, {}, {c}),
                                          MakeTensor(DType::kBool, {}, {d})}))
                        .front());
  };
  EXPECT_THAT(run(1, 1), ElementsAre(-1, 2));
  EXPECT_THAT(run(1, 0), ElementsAre(1, 2));
  EXPECT_THAT(run(0, 1), ElementsAre(1, 0));
}

// y is part `position` of x, split along its last axis.
absl::StatusOr<std::vector<Tensor>> PartOf(int64_t position,
                                           const std::optional<Tensor>& sizes,
                                           const std::string& output = "y") {
  std::vector<onnx::Tensor> constants = {
      Initializer("at", Must(I64({position}).Reshaped({})))};
  if (sizes) constants.push_back(Initializer("sizes", *sizes));
  const onnx::Node split =
      NodeOf(sizes ? "s = SplitToSequence x sizes" : "s = SplitToSequence x",
             {IntAttribute("axis", -1), IntAttribute("keepdims", 0)});
  return Evaluate(Load(ModelOf(GraphOf({Input("x", {kOpenDim, 5})},
                                       {split, NodeOf("y = SequenceAt s at")},
                                       output, constants))),
                  {F32({1, 5}, {1, 2, 3, 4, 5})});
}

TEST(OnnxSequence, APartOfASplitIsATensor) {
  EXPECT_TRUE(Close(Must(PartOf(1, I64({2, 3})))[0], F32({1, 3}, {3, 4, 5})));
  EXPECT_TRUE(Close(Must(PartOf(-1, Must(I64({4}).Reshaped({}))))[0],
                    F32({1, 1}, {5})));
  EXPECT_TRUE(Close(Must(PartOf(3, std::nullopt))[0], F32({1}, {4})));
}

TEST(OnnxSequence, RefusesAnythingElse) {
  EXPECT_TRUE(Fails(PartOf(2, I64({2, 3})), "has no position [2]"));
  EXPECT_TRUE(Fails(PartOf(0, I64({2, 2})), "must add up to 5"));
  EXPECT_TRUE(
      Fails(PartOf(0, Must(I64({0}).Reshaped({}))), "must be positive"));
  EXPECT_TRUE(Fails(PartOf(0, I64({2, 3}), "s"), "cannot be an output"));
}

}  // namespace
}  // namespace tarn::test
