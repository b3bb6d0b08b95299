// Branches and loops that the data steers, and sequences.

#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "api/tarn.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Tensor Count(double value) { return MakeTensor(DType::kI64, {}, {value}); }

// Runs a plan that knows no input's value, directly and through a .tarn file.
std::vector<Tensor> Steered(const onnx::Graph& graph,
                            const std::vector<Tensor>& inputs) {
  const Model model = Must(Load(ModelOf(graph)));
  const Model saved =
      Must(LoadModel(WriteFile("flow.tarn", Must(SerializeModel(model)))));
  std::vector<Tensor> outputs =
      RunChecked(Must(PlanWithRoom(model, {}, inputs)), inputs);
  const std::vector<Tensor> again =
      RunChecked(Must(PlanWithRoom(saved, {}, inputs)), inputs);
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_TRUE(Identical(again[i], outputs[i]));
  return outputs;
}

onnx::Node IfNode(const std::string& text, const onnx::Graph& then_arm,
                  const onnx::Graph& else_arm) {
  return NodeOf(text, {GraphAttribute("then_branch", then_arm),
                       GraphAttribute("else_branch", else_arm)});
}

// The body's inputs are "trip", "more" and those that `carried` names.
onnx::Node LoopNode(const std::string& text,
                    const std::vector<std::string>& carried,
                    const std::vector<onnx::Node>& nodes,
                    const std::string& outputs) {
  onnx::Graph body =
      GraphOf({Input("trip", {}, kOnnxI64), Input("more", {}, kOnnxBool)},
              nodes, outputs);
  for (const std::string& name : carried) body.add_input()->set_name(name);
  return NodeOf(text, {GraphAttribute("body", body)});
}

TEST(IfOnData, RunsOnlyTheArmThatIsTaken) {
  // The Gather would fail on an index past the end.
  const onnx::Graph graph = GraphOf(
      {Input("x", {3}), Input("at", {1}, kOnnxI64)},
      {NodeOf("fits = Less at three"),
       IfNode("y = If fits", GraphOf({}, {NodeOf("a = Gather x at")}, "a"),
              GraphOf({}, {NodeOf("b = Neg x")}, "b"))},
      "y", {Initializer("three", I64({3}))});
  const Tensor x = F32({3}, {4, 5, 6});
  EXPECT_THAT(Elements(Steered(graph, {x, I64({1})})[0]), ElementsAre(5));
  EXPECT_THAT(Elements(Steered(graph, {x, I64({9})})[0]),
              ElementsAre(-4, -5, -6));
}

// Doubles x while it is below the limit, and lists each value.
onnx::Graph Doubling() {
  return GraphOf(
      {Input("most", {}, kOnnxI64), Input("x", {}), Input("limit", {})},
      {NodeOf("starts = Less x limit"),
       LoopNode(
           "last all = Loop most starts x", {"now"},
           {NodeOf("next = Add now now"), NodeOf("again = Less next limit")},
           "again next next")},
      "last all");
}

TEST(Loop, EndsByItsCountOrItsCondition) {
  const auto run = [](double most, double limit) {
    return Steered(Doubling(), {Count(most), F32({}, {1}), F32({}, {limit})});
  };
  EXPECT_THAT(Elements(run(3, 100)[1]), ElementsAre(2, 4, 8));
  EXPECT_THAT(Elements(run(50, 20)[1]), ElementsAre(2, 4, 8, 16, 32));
  EXPECT_THAT(Elements(run(50, 20)[0]), ElementsAre(32));
  for (const auto& no_trips : {run(0, 100), run(-1, 100), run(5, 1)}) {
    EXPECT_THAT(Elements(no_trips[0]), ElementsAre(1));
    EXPECT_THAT(Elements(no_trips[1]), IsEmpty());
  }
}

TEST(Loop, WithoutTripsDoesNothingThatCouldFail) {
  const onnx::Graph graph = GraphOf(
      {Input("x", {3})},
      {NodeOf("keep = Greater x zero"), NodeOf("kept = Compress x keep"),
       NodeOf("count = Size kept"),
       LoopNode("firsts all = Loop count _", {},
                {NodeOf("first = Gather kept start"), NodeOf("each = Neg x")},
                "more first each")},
      "firsts all",
      {Initializer("zero", F32({}, {0})), Initializer("start", Count(0))});
  EXPECT_THAT(Elements(Steered(graph, {F32({3}, {-1, 2, 3})})[0]),
              ElementsAre(2, 2));
  EXPECT_THAT(Steered(graph, {F32({3}, {-1, -2, -3})})[1].dims(),
              ElementsAre(0, 3));
}

TEST(Loop, WithoutTripsKeepsTheSizesThatCameIntoIt) {
  const Model model = Must(Load(ModelOf(GraphOf(
      {Input("most", {}, kOnnxI64), Input("x", {kOpenDim})},
      {LoopNode("y = Loop most _", {}, {NodeOf("item = Neg x")}, "more item")},
      "y"))));
  const auto plan = Must(model.MakePlan({.max_dims = {{"n", 9}}}));
  EXPECT_THAT(RunChecked(plan, {Count(0), F32({2}, {1, 2})})[0].dims(),
              ElementsAre(0, 2));
}

TEST(Loop, CarriesValuesThatTradePlacesOrGrow) {
  const onnx::Graph graph = GraphOf(
      {Input("most", {}, kOnnxI64), Input("x", {1}), Input("y", {1})},
      {LoopNode("p q list = Loop most _ x y x", {"a", "b", "seen"},
                {NodeOf("sum = Add a b"),
                 NodeOf("longer = Concat seen b", {IntAttribute("axis", 0)})},
                "more b sum longer")},
      "p q list");
  const auto y = Steered(graph, {Count(5), F32({1}, {0}), F32({1}, {1})});
  EXPECT_THAT(Elements(y[1]), ElementsAre(8));
  EXPECT_THAT(Elements(y[2]), ElementsAre(0, 1, 1, 2, 3, 5));
}

TEST(Loop, NestsWithLoopsAndBranches) {
  // For each i, adds j for j < i, but takes away those above 1.
  const onnx::Node inner =
      LoopNode("subtotal = Loop i _ total", {"sum"},
               {NodeOf("is_large = Greater trip one"),
                IfNode("next = If is_large",
                       GraphOf({}, {NodeOf("less = Sub sum trip")}, "less"),
                       GraphOf({}, {NodeOf("plus = Add sum trip")}, "plus"))},
               "more next");
  const onnx::Graph graph =
      GraphOf({Input("most", {}, kOnnxI64), Input("start", {}, kOnnxI64)},
              {LoopNode("y all = Loop most _ start", {"total"},
                        {NodeOf("i = Identity trip"), inner},
                        "more subtotal subtotal")},
              "all", {Initializer("one", Count(1))});
  EXPECT_THAT(Elements(Steered(graph, {Count(5), Count(100)})[0]),
              ElementsAre(100, 100, 101, 100, 96));
}

TEST(Loop, GathersASequence) {
  const onnx::Graph graph = GraphOf(
      {Input("most", {}, kOnnxI64), Input("x", {2})},
      {NodeOf("none = SequenceEmpty"),
       LoopNode("list = Loop most _ none", {"items"},
                {NodeOf("factor = Cast trip", {IntAttribute("to", kOnnxF32)}),
                 NodeOf("item = Mul x factor"),
                 NodeOf("longer = SequenceInsert items item")},
                "more longer"),
       NodeOf("y = ConcatFromSequence list", {IntAttribute("axis", 0)})},
      "y");
  EXPECT_THAT(Elements(Steered(graph, {Count(3), F32({2}, {1, 2})})[0]),
              ElementsAre(0, 0, 1, 2, 2, 4));
}

Model Endless(const Limits& limits) {
  return Must(
      Load(ModelOf(GraphOf({Input("x", {2})},
                           {LoopNode("y = Loop _ _ x", {"now"},
                                     {NodeOf("next = Neg now")}, "more next")},
                           "y")),
           {.limits = limits}));
}

TEST(Loop, StopsAtTheLimitOnTrips) {
  EXPECT_TRUE(
      Fails(Evaluate(Endless({.max_loop_trips = 50}), {F32({2}, {1, 2})}),
            "max_loop_trips"));
}

TEST(Loop, CanBeCancelled) {
  std::atomic<bool> cancelled = false;
  Session session = Must(
      Session::Create(Must(Endless({.max_loop_trips = INT64_MAX}).MakePlan()),
                      {.cancelled = &cancelled}));
  std::thread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    cancelled = true;
  });
  EXPECT_TRUE(absl::IsCancelled(session.Run({F32({2}, {1, 2})}).status()));
  canceller.join();
}

TEST(Sequences, OfAKnownLengthAreTakenApartAndJoined) {
  const onnx::Graph graph = GraphOf(
      {Input("x", {3, 2})},
      {NodeOf("rows = SplitToSequence x", {IntAttribute("keepdims", 0)}),
       NodeOf("last = SequenceAt rows minus_one"),
       NodeOf("fewer = SequenceErase rows"),
       NodeOf("turned = SequenceInsert fewer last zero"),
       NodeOf("y = ConcatFromSequence turned",
              {IntAttribute("axis", 0), IntAttribute("new_axis", 1)}),
       NodeOf("count = SequenceLength fewer")},
      "y count",
      {Initializer("minus_one", Count(-1)), Initializer("zero", Count(0))});
  const auto y = Steered(graph, {F32({3, 2}, {1, 2, 3, 4, 5, 6})});
  EXPECT_TRUE(Identical(y[0], F32({3, 2}, {5, 6, 1, 2, 3, 4})));
  EXPECT_THAT(Elements(y[1]), ElementsAre(2));
}

}  // namespace
}  // namespace tarn::test
