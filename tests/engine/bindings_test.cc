#include "engine/compiler/bindings.h"

#include <cstdint>
#include <string>
#include <vector>

#include "engine/compiler/model.h"
#include "engine/runtime/session.h"
#include "tests/engine/small_catalog.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

constexpr absl::string_view kJoin = R"(
    input a: f32[n,2]
    input b: f32[n,k]
    y = Concat{axis=1}(a, b)
    output y)";

std::string OutputOf(const Model& model, const Bindings& bindings) {
  const Graph graph = Must(model.InferShapes(bindings));
  return ToString(graph.outputs().front().var->desc, graph.dim_names());
}

TEST(Bindings, CloseWhatTheyNameAndNoMore) {
  const Model model = ModelOf(kJoin);
  EXPECT_EQ(OutputOf(model, {}), "f32[n,?]");
  EXPECT_EQ(OutputOf(model, {.dims = {{"k", 5}}}), "f32[n,7]");
  EXPECT_EQ(OutputOf(model, {.shapes = {{"a", {3, 2}}}}), "f32[3,?]");
  EXPECT_EQ(OutputOf(model, {.values = {{"b", F32({1, 1}, {0})}}}), "f32[1,3]");
  EXPECT_EQ(OutputOf(model, {.dims = {{"n", 0}, {"k", 0}}}), "f32[0,2]");
}

TEST(Bindings, AShapeBindsItsNamesInOtherInputs) {
  const auto plan = Must(ModelOf(kJoin).MakePlan({.shapes = {{"b", {3, 4}}}}));
  EXPECT_THAT(plan->inputs[0].dims, ElementsAre(3, 2));
  EXPECT_THAT(plan->outputs[0].dims, ElementsAre(3, 6));
}

TEST(Bindings, ANamelessDimensionGoesByItsInputAndAxis) {
  const Model model =
      ModelOf("input x: f32[n,3,?,?]\n y = Transpose(x)\n output y");
  EXPECT_EQ(OutputOf(model, {.dims = {{"x:2", 48}}}), "f32[?,48,3,n]");
  EXPECT_TRUE(Fails(
      model.MakePlan({.dims = {{"x:2", 48}}, .shapes = {{"x", {1, 3, 5, 5}}}}),
      "is f32[n,3,48,?], but was given [1,3,5,5]"));
  for (const char* name : {"x:0", "x:1", "x:4", "y:2"}) {
    EXPECT_TRUE(Fails(model.MakePlan({.dims = {{name, 3}}}),
                      R"(the model has "n", "x:2", "x:3")"));
  }
}

TEST(Bindings, AShapeGivesARank) {
  const Model model = ModelOf("input x: f32[*]\n y = Transpose(x)\n output y");
  EXPECT_EQ(OutputOf(model, {}), "f32[*]");
  EXPECT_EQ(OutputOf(model, {.shapes = {{"x", {1, 2, 3}}}}), "f32[3,2,1]");
}

TEST(Bindings, EveryMistakeHasItsMessage) {
  const struct {
    Bindings bindings;
    absl::string_view message;
  } cases[] = {
      {{}, R"(input "a" is f32[n,2], input "b" is f32[n,k]; bind the open)"},
      {{.dims = {{"n", 1}}}, R"(input "b" is f32[1,k]; bind the open)"},
      {{.dims = {{"m", 1}}},
       R"(no dimension is named "m"; the model has "n", "k")"},
      {{.dims = {{"n", -1}}}, R"(dimension "n" cannot be -1)"},
      {{.dims = {{"n", INT64_MAX}}}, "is too large"},
      {{.shapes = {{"c", {1}}}},
       R"(no input is named "c"; the model has "a", "b")"},
      {{.shapes = {{"a", {1, 3}}}}, "is f32[n,2], but was given [1,3]"},
      {{.shapes = {{"a", {2}}}}, "is f32[n,2], but was given [2]"},
      {{.shapes = {{"a", {kOpenDim, 2}}}}, "but was given [?,2]"},
      {{.shapes = {{"a", {-1, 2}}}}, R"(input "a": shape [-1,2] has a neg)"},
      {{.dims = {{"n", 4}}, .shapes = {{"a", {1, 2}}}},
       R"(given [1,2], and "n" is already 4)"},
      {{.shapes = {{"a", {1, 2}}, {"b", {3, 2}}}},
       R"(given [3,2], and "n" is already 1)"},
      {{.values = {{"a", MakeTensor(DType::kI8, {1, 2}, {0, 0})}}},
       "is f32[n,2], but was given i8[1,2]"},
      {{.shapes = {{"b", {1, 2}}}, .values = {{"b", F32({1, 1}, {0})}}},
       "is f32[1,2], but was given f32[1,1]"},
  };
  const Model model = ModelOf(kJoin);
  for (const auto& [bindings, message] : cases) {
    EXPECT_TRUE(Fails(model.MakePlan(bindings), message));
  }
}

TEST(Bindings, ANodeThatTheSizesBreakIsNamed) {
  const Model model = ModelOf(R"(
    input x: f32[n]
    const c: f32[3]
    sum = Elemwise(x, c)
    output sum)");
  EXPECT_TRUE(Fails(model.MakePlan({.dims = {{"n", 2}}}),
                    R"(node "sum" (Elemwise): shapes [2] and [3] do not)"));
}

TEST(Bindings, NoShapeArithmeticIsLeftInAPlan) {
  const Model model = ModelOf(R"(
    input x: f32[n,6]
    const two: i64[1] = [2]
    const rest: i64[1] = [-1]
    batch = Shape{end=1}(x)
    rows = Elemwise{mode=mul}(batch, two)
    target = Concat(rows, rest)
    r = Reshape(x, target)
    y = Elemwise{mode=neg}(r)
    output y)");
  const auto plan = Must(model.MakePlan({.dims = {{"n", 5}}}));
  EXPECT_THAT(plan->outputs[0].dims, ElementsAre(10, 3));
  EXPECT_EQ(plan->steps.size(), 1);
}

TEST(Bindings, InferenceAllocatesNoTensorButAPlanMustFit) {
  const Model model = ModelOf(R"(
    input x: f32[n]
    a = Elemwise{mode=neg}(x)
    y = Concat(a, x, a)
    b, c = Split{parts=2}(y)
    output b)");
  const Bindings huge = {.dims = {{"n", int64_t{1} << 50}}};
  EXPECT_EQ(OutputOf(model, huge), "f32[1688849860263936]");
  EXPECT_TRUE(Fails(model.MakePlan(huge), "max_plan_bytes"));
}

constexpr absl::string_view kShapedByInput = R"(
    input x: f32[6]
    input half: i64[2]
    target = Elemwise(half, half)
    y = Expand(x, target)
    output y)";

TEST(Bindings, AShapeIsBoundedWithoutTheValueThatDecidesIt) {
  const auto plan = Must(ModelOf(kShapedByInput).MakePlan());
  EXPECT_TRUE(plan->outputs[0].is_bounded());
  const Tensor x = F32({6}, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(RunChecked(plan, {x, I64({2, 3})})[0].dims(), ElementsAre(4, 6));
}

TEST(Bindings, OnlyValuesThatDecideShapesAreFixed) {
  const Tensor x = F32({6}, {1, 2, 3, 4, 5, 6});
  Tensor half = I64({1, 3});
  const auto plan = Must(
      ModelOf(kShapedByInput).MakePlan({.values = {{"x", x}, {"half", half}}}));
  EXPECT_THAT(plan->outputs[0].dims, ElementsAre(2, 6));
  EXPECT_FALSE(plan->inputs[0].bound_value);

  Session session = Must(Session::Create(plan));
  EXPECT_THAT(
      Elements(Must(session.Run({F32({6}, {6, 5, 4, 3, 2, 1}), half}))[0]),
      ElementsAre(6, 5, 4, 3, 2, 1, 6, 5, 4, 3, 2, 1));
  half.mutable_data<int64_t>()[0] = 2;
  EXPECT_TRUE(Fails(session.Run({x, half}),
                    R"(input "half": its value decides a shape)"));
}

TEST(Bindings, OneValueMayRevealTheNeedForAnother) {
  const Model model = ModelOf(R"(
    input x: f32[12]
    input first: i64[2]
    input second: i64[3]
    r = Reshape(x, first)
    y = Reshape(r, second)
    output y
    output first)");
  const std::vector<Tensor> inputs = {RandomTensor(DType::kF32, {12}, 0),
                                      I64({3, 4}), I64({0, 2, -1})};
  const auto plan = Must(model.MakePlan(
      {.values = {{"first", inputs[1]}, {"second", inputs[2]}}}));
  const auto outputs = Must(Must(Session::Create(plan)).Run(inputs));
  EXPECT_TRUE(Close(outputs[0], Must(inputs[0].Reshaped({3, 2, 2})), 0));
  EXPECT_TRUE(Close(outputs[1], inputs[1], 0));
}

TEST(Bindings, ALargeInputIsNeverFixed) {
  const Model model = ModelOf(R"(
    input x: f32[4]
    input data: i64[100]
    const sizes: i64[2] = [2,98]
    target, rest = Split{parts=2}(data, sizes)
    y = Reshape(x, target)
    output y)");
  Dims data(100, 2);
  const auto plan = Must(model.MakePlan({.values = {{"data", I64(data)}}}));
  data[0] = 1;
  data[1] = 4;
  EXPECT_THAT(RunChecked(plan, {F32({4}, {1, 2, 3, 4}), I64(data)})[0].dims(),
              ElementsAre(1, 4));
}

TEST(Bindings, FoldingKeepsAConstantThatIsReadLater) {
  const auto plan = CheckPlan(R"(
    input x: f32[100]
    const c: f32[100]
    d = Elemwise{mode=mul}(c, c)
    e = Elemwise{mode=neg}(d)
    f = Elemwise{mode=sub}(e, c)
    y = Elemwise(x, f)
    output y
    output d)",
                              SmallCatalog());
  EXPECT_EQ(plan->steps.size(), 2);  // The sum, and a copy of d.
}

}  // namespace
}  // namespace tarn::test
