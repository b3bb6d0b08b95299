// The builder, the graph's edits, the verifier and the printer.

#include "engine/graph/graph.h"

#include <cmath>
#include <cstdint>
#include <string>

#include "engine/graph/builder.h"
#include "engine/graph/printer.h"
#include "engine/graph/verifier.h"
#include "ops/elementwise/elemwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/expand.h"
#include "tests/engine/small_catalog.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using Folding = GraphBuilder::Folding;
using Mode = Elemwise::Mode;
using testing::ElementsAre;

Var* Find(const Graph& graph, absl::string_view name) {
  for (const Node& node : graph.nodes()) {
    for (Var* output : node.outputs) {
      if (output->name == name) return output;
    }
  }
  Die(absl::NotFoundError(name));
}

TEST(Op, ComparesByOperatorAndParameters) {
  const Op op = Concat{.axis = 1};
  EXPECT_TRUE(op == Op(Concat{.axis = 1}));
  EXPECT_FALSE(op == op.Defaults());
  EXPECT_FALSE(op == Op(Expand{}));
  EXPECT_EQ(op.As<Concat>()->axis, 1);
  EXPECT_EQ(op.As<Expand>(), nullptr);
}

TEST(Builder, TheFirstErrorSticksAndNamesItsOperator) {
  Graph graph;
  GraphBuilder builder(graph);
  Var* a = builder.Input("a", {DType::kF32, Dims{2}});
  Var* b = builder.Input("b", {DType::kF32, Dims{3}});
  Var* sum = builder.Apply(Elemwise{Mode::kAdd}, {a, b});
  ASSERT_NE(sum, nullptr);
  builder.Output("y", builder.Apply(Concat{.axis = 7}, {sum}));
  EXPECT_TRUE(Fails(builder.status(), "Elemwise: shapes [2] and [3] do not"));
  EXPECT_TRUE(graph.nodes().empty());
  EXPECT_TRUE(Fails(Verify(graph), "output \"y\" is not defined"));
}

TEST(Builder, RefusesBadArguments) {
  const auto status_after = [](auto step) {
    Graph graph;
    GraphBuilder builder(graph);
    step(builder);
    return builder.status();
  };
  EXPECT_TRUE(Fails(status_after([](GraphBuilder& b) {
                      b.Input("x", {DType::kF32, Dims{-1}});
                    }),
                    "input \"x\": shape [-1] has a negative size"));
  EXPECT_TRUE(
      Fails(status_after([](GraphBuilder& b) { b.Output("y", nullptr); }),
            "output \"y\" is null"));
  EXPECT_TRUE(
      Fails(status_after([](GraphBuilder& b) { b.Apply(Concat{}, {nullptr}); }),
            "a required input of Concat is missing"));
  EXPECT_TRUE(Fails(status_after([](GraphBuilder& b) {
                      b.Constant(Tensor::Of<float>({2}, {1}));
                    }),
                    "takes 8 bytes, not 4"));
  EXPECT_TRUE(Fails(status_after([](GraphBuilder& b) {
                      for (int i = 0; i < 5000; ++i) b.Dim(std::to_string(i));
                    }),
                    "at most 4096 dimensions"));
}

TEST(Builder, ScalarsSaturate) {
  Graph graph;
  GraphBuilder builder(graph);
  const auto scalar = [&](DType dtype, double value) {
    return Must(builder.Scalar(dtype, value)->desc.value->ToInts()).front();
  };
  EXPECT_EQ(scalar(DType::kI8, -7.9), -7);
  EXPECT_EQ(scalar(DType::kU8, -1), 0);
  EXPECT_EQ(scalar(DType::kI32, 1e10), INT32_MAX);
  EXPECT_EQ(scalar(DType::kI64, INFINITY), INT64_MAX);
  EXPECT_EQ(scalar(DType::kI64, -INFINITY), INT64_MIN);
  EXPECT_EQ(scalar(DType::kI64, NAN), 0);
  EXPECT_EQ(scalar(DType::kBool, 0.5), 1);
}

TEST(Builder, CarriesSmallValuesAndFoldsOnRequest) {
  for (const Folding folding : {Folding::kKeepNodes, Folding::kFoldConstants}) {
    Graph graph;
    GraphBuilder builder(graph, folding);
    const auto negated = [&](int64_t size) {
      return builder.Apply(Elemwise{Mode::kNeg}, {builder.Ints(Dims(size, 3))});
    };
    const bool folds = folding == Folding::kFoldConstants;
    EXPECT_THAT(Elements(*negated(2)->desc.value), ElementsAre(-3, -3));
    EXPECT_EQ(negated(kMaxCarriedElements + 1)->desc.value.has_value(), folds);
    EXPECT_EQ(graph.nodes().size(), folds ? 0 : 2);
  }
}

TEST(Builder, LeavesToTheRunWhatWouldBloatTheModel) {
  Graph graph;
  GraphBuilder builder(graph, Folding::kFoldConstants);
  Var* one = builder.Scalar(DType::kF32, 1);
  EXPECT_FALSE(builder.Apply(Expand{}, {one, builder.Ints({1 << 20, 1 << 20})})
                   ->is_constant());
  // No larger than its inputs together, but these are all one constant.
  Var* row = builder.Apply(Expand{}, {one, builder.Ints({1 << 20})});
  EXPECT_TRUE(row->is_constant());
  EXPECT_FALSE(builder.Apply(Concat{}, Vars(1 << 10, row))->is_constant());
  EXPECT_TRUE(Succeeds(builder.status()));
}

TEST(Builder, CarriesNamesThroughShapeArithmetic) {
  const Graph graph = GraphOf(R"(
    input x: f32[n,6,4]
    const rest: i64[2] = [3,8]
    batch = Shape{end=1}(x)
    target = Concat(batch, rest)
    y = Reshape(x, target)
    output y)");
  EXPECT_EQ(ToString(Find(graph, "y")->desc, graph.dim_names()), "f32[n,3,8]");
  EXPECT_FALSE(Find(graph, "y")->producer->validated);
}

constexpr absl::string_view kDiamond = R"(
    input x: f32[4]
    const c: f32[2] = [1,2]
    a, b = Split{parts=2}(x)
    p = Elemwise{mode=mul}(a, c)
    q = Elemwise{mode=sub}(p, p)
    y = Elemwise{mode=max}(q, b)
    output y
    output q)";

TEST(Graph, ReplacingUsesReachesOperandsAndOutputs) {
  Graph graph = GraphOf(kDiamond);
  Var* q = Find(graph, "q");
  const Var* c = Find(graph, "p")->producer->inputs[1];
  graph.ReplaceUses(q, Find(graph, "b"));
  graph.RemoveIfDead(q->producer);
  EXPECT_TRUE(Succeeds(Verify(graph)));
  EXPECT_FALSE(c->desc.value) << "a dead constant keeps its elements";
  EXPECT_EQ(ToString(graph),
            "input x: f32[4]\n"
            "a: f32[2], b: f32[2] = Split{parts=2}(x)\n"
            "y: f32[2] = Elemwise{mode=max}(b, b)\n"
            "output y\n"
            "output q = b\n");
}

TEST(Graph, KeepsWhatIsUsed) {
  Graph graph = GraphOf(kDiamond);
  const std::string before = ToString(graph);
  graph.RemoveIfDead(Find(graph, "y")->producer);
  graph.RemoveDeadCode();
  EXPECT_EQ(ToString(graph), before);
}

TEST(Verifier, NamesTheNodeThatBreaksARule) {
  Graph graph = GraphOf(kDiamond);
  Find(graph, "q")->desc.shape = Dims{3};
  EXPECT_TRUE(Fails(Verify(graph),
                    "node \"q\" (Elemwise): the output must have shape [2]"));

  graph = GraphOf(kDiamond);
  Find(graph, "q")->desc.dtype = DType::kI8;
  EXPECT_TRUE(Fails(Verify(graph), "the output must be f32, not i8[2]"));

  graph = GraphOf(kDiamond);
  graph.ReplaceUses(Find(graph, "a"), Find(graph, "y"));
  EXPECT_TRUE(Fails(Verify(graph), "input 0 is used before it is defined"));

  graph = GraphOf(kDiamond);
  Find(graph, "p")->uses.pop_back();
  EXPECT_TRUE(Fails(Verify(graph), "input 1 does not list this use"));
}

TEST(Verifier, RefusesAmbiguousNames) {
  EXPECT_TRUE(Fails(Verify(GraphOf("input x: f32[1]\n input x: f32[2]")),
                    "two inputs are named \"x\""));
  const std::string text = "input a: f32[1]\n input b: f32[1]\n output y = a\n";
  EXPECT_TRUE(Succeeds(Verify(GraphOf(text + "output y = a"))));
  EXPECT_TRUE(Fails(Verify(GraphOf(text + "output y = b")),
                    "two outputs are named \"y\""));
}

TEST(Verifier, RefusesGraphsThatShareAVar) {
  const Graph lender = GraphOf(kDiamond);
  Graph borrower;
  GraphBuilder(borrower).Apply(Elemwise{Mode::kNeg}, {Find(lender, "p")});
  EXPECT_TRUE(Fails(Verify(borrower), "input 0 is used before it is defined"));
  EXPECT_TRUE(Fails(Verify(lender), "a node outside the graph"));
}

TEST(Printer, WritesWhatTheParserReads) {
  constexpr absl::string_view kText =
      "input x: f32[batch,?,8]\n"
      "input any: u8[*]\n"
      "const w: f32[4,8]\n"
      "%0: f32[batch,?,4] = MatMul{transpose_b=true}(x, w)\n"
      "const half: f32[] = [0.5]\n"
      "%1: f32[batch,?,4] = Elemwise{mode=mul}(%0, half)\n"
      "t: f32[4,batch,?] = Transpose{perm=[2,0,1]}(%1)\n"
      "y: f32[4,batch,?] = Elemwise{mode=clamp, alpha=-1.5, beta=inf}(t)\n"
      "output y\n"
      "output again = y\n"
      "const sizes: i64[2] = [-1,123456789]\n"
      "output sizes\n";
  EXPECT_EQ(ToString(GraphOf(kText)), kText);
}

TEST(Printer, QuotesNamesThatAreNoWords) {
  Graph graph;
  GraphBuilder builder(graph);
  builder.Output("a b", builder.Input("x:0\n", {DType::kBool, Dims{1}}));
  EXPECT_EQ(ToString(graph),
            "input \"x:0\\x0a\": bool[1]\noutput \"a b\" = \"x:0\\x0a\"\n");
  EXPECT_EQ(Describe({"", "Re\tlu"}), "an unnamed node (Re\\x09lu)");
}

}  // namespace
}  // namespace tarn::test
