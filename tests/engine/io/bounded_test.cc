// Sizes that are known only in the run, under bounds.

#include <string>
#include <vector>

#include "api/tarn.h"
#include "ops/builtin.h"
#include "tests/engine/io/onnx_writer.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The positive elements of a vector of 5, each times 2.
Model Positives() {
  return Must(Load(ModelOf(
      GraphOf({Input("x", {5})},
              {NodeOf("keep = Greater x zero"),
               NodeOf("kept = Compress x keep"), NodeOf("y = Add kept kept")},
              "y", {Initializer("zero", F32({}, {0}))}))));
}

// 0, 1, 2 and so on, up to its input. Nothing bounds that.
Model Counting() {
  return Must(Load(ModelOf(GraphOf(
      {Input("end", {})}, {NodeOf("y = Range zero end one")}, "y",
      {Initializer("zero", F32({}, {0})), Initializer("one", F32({}, {1}))}))));
}

Model FromText(absl::string_view text) {
  return Must(BuildModel(Must(ParseGraph(text, BuiltinCatalog()))));
}

Model Reloaded(const Model& model, const SaveOptions& options = {}) {
  return Must(LoadModel(
      WriteFile("bounded.tarn", Must(SerializeModel(model, options)))));
}

TEST(BoundedOutputs, HaveTheirActualShapesAfterARun) {
  for (const Model& model : {Positives(), Reloaded(Positives())}) {
    const auto plan = Must(model.MakePlan());
    ASSERT_TRUE(plan->outputs[0].is_bounded());
    EXPECT_THAT(plan->outputs[0].dims, ElementsAre(5));
    const auto found = [&](const std::vector<double>& x) {
      return Elements(RunChecked(plan, {F32({5}, x)})[0]);
    };
    EXPECT_THAT(found({1, -2, 3, 0, 5}), ElementsAre(2, 6, 10));
    EXPECT_THAT(found({-1, -2, -3, 0, -5}), IsEmpty());
    EXPECT_THAT(found({1, 1, 1, 1, 2}), ElementsAre(2, 2, 2, 2, 4));
  }
}

TEST(BoundedOutputs, AreRefusedToACallerWhoAsksForNoShapes) {
  Session session = Must(Session::Create(Must(Positives().MakePlan())));
  const Tensor x = F32({5}, {1, 2, 3, 4, 5});
  const Tensor y = Must(Tensor::Allocate(DType::kF32, {5}));
  EXPECT_TRUE(
      Fails(session.Run({x.view()}, {y.view()}), "known only after a run"));
}

TEST(Bounds, ThatAreTooSmallSayWhatWasNeeded) {
  const Model model = Counting();
  Session session = Must(Session::Create(Must(model.MakePlan())));
  const auto failed = session.Run({F32({}, {5000})});
  EXPECT_TRUE(absl::IsOutOfRange(failed.status()));
  EXPECT_TRUE(Fails(failed, "needs 5000, but its bound is 1024"));
  const ExceededBound exceeded =
      session.exceeded_bound().value_or(ExceededBound{});
  EXPECT_THAT(Elements(Must(session.Run({F32({}, {2})}))[0]),
              ElementsAre(0, 1));
  EXPECT_FALSE(session.exceeded_bound());

  const auto plan =
      Must(model.MakePlan({.max_dims = {{exceeded.name, exceeded.needed}}}));
  EXPECT_EQ(RunChecked(plan, {F32({}, {5000})})[0].DoubleAt(4999), 4999);
}

constexpr absl::string_view kLayers = R"(
  input x: f32[1,8,6,width]
  const w: f32[16,8,3,3]
  const each: f32[16,1,3,3]
  const dense: f32[3,5]
  a = Convolution{pads=[1]}(x, w)
  b = Convolution{pads=[1], groups=16}(a, each)
  c = Pooling{window=[3], strides=[2], pads=[1]}(b)
  mean = AdaptivePooling{mode=average, output_size=[1]}(c)
  d = Elemwise{mode=mul}(c, mean)
  e = Transpose{perm=[0,1,3,2]}(d)
  y = MatMul(e, dense)
  output y)";

TEST(BoundedInputs, OnePlanServesEveryWidthOnFastKernels) {
  ForEachIsa([] {
    const Model model = FromText(kLayers);
    const auto plan = Must(model.MakePlan({.max_dims = {{"width", 70}}}));
    EXPECT_THAT(KernelNames(*plan), testing::Not(HasSubstr("plain")));
    Session session = Must(Session::Create(plan));
    for (const int64_t width : {70, 1, 33, 2, 17, 69}) {
      const Tensor x = RandomTensor(DType::kF32, {1, 8, 6, width}, width);
      const Tensor expected = Must(RunEagerly(
          Must(model.InferShapes({.dims = {{"width", width}}})), {x}))[0];
      EXPECT_TRUE(Close(Must(session.Run({x}))[0], expected)) << width;
      EXPECT_TRUE(Close(RunChecked(plan, {x})[0], expected)) << width;
    }
    EXPECT_TRUE(
        Fails(session.Run({RandomTensor(DType::kF32, {1, 8, 6, 71}, 0)}),
              R"(size "width" needs 71, but its bound is 70)"));
    EXPECT_TRUE(Fails(session.Run({RandomTensor(DType::kF32, {1, 8, 5, 9}, 0)}),
                      "takes the shape [1,8,6,<=70], not [1,8,5,9]"));
  });
}

TEST(BoundedInputs, PoolAsTheHookDoes) {
  for (const std::string pool :
       {"u8[n,20,h,w]\ny = Pooling{window=[3], strides=[2], pads=[1]}",
        "i8[n,5,h,w]\ny = Pooling{window=[1], strides=[1], pads=[1]}",
        "f32[n,5,h,w]\ny = Pooling{window=[1], strides=[1], pads=[1]}",
        "f32[n,19,h,w]\ny = Pooling{mode=average, window=[3,2], strides=[1,2], "
        "dilations=[1,2], pads=[1], ceil_mode=true}",
        "f32[n,4,h,w]\ny = Pooling{mode=average_exclude_pad, window=[5], "
        "strides=[1], pads=[2]}"}) {
    SCOPED_TRACE(pool);
    const Model model = FromText("input x: " + pool + "(x)\noutput y");
    const auto plan =
        Must(model.MakePlan({.max_dims = {{"n", 3}, {"h", 12}, {"w", 40}}}));
    EXPECT_THAT(KernelNames(*plan), HasSubstr("pool_any_size"));
    for (const int64_t side : {1, 2, 7, 12}) {
      const Graph exact = Must(model.InferShapes(
          {.dims = {{"n", 2}, {"h", side}, {"w", 3 * side}}}));
      const std::vector<Tensor> x = RandomInputs(exact);
      EXPECT_TRUE(Close(RunChecked(plan, x)[0], Must(RunEagerly(exact, x))[0]));
    }
  }
}

TEST(BoundedInputs, OfOneNameMustBeEqual) {
  const Model model = Must(
      Load(ModelOf(GraphOf({Input("a", {kOpenDim}), Input("b", {kOpenDim})},
                           {NodeOf("y = Add a b")}, "y"))));
  Session session =
      Must(Session::Create(Must(model.MakePlan({.max_dims = {{"n", 4}}}))));
  EXPECT_TRUE(Fails(session.Run({F32({2}, {1, 2}), F32({3}, {1, 2, 3})}),
                    R"("n" is 3 here, but 2 in input "a")"));
}

TEST(BoundedInputs, KeepTheirBoundsInAFile) {
  const Model model =
      Reloaded(FromText(kLayers), {.bindings = {.max_dims = {{"width", 40}}}});
  EXPECT_THAT(Must(model.MakePlan())->inputs[0].dims, ElementsAre(1, 8, 6, 40));
}

TEST(BoundedInputs, SplitIntoManyPartsWithoutAllocating) {
  const Model model =
      Must(Load(ModelOf(GraphOf({Input("x", {kOpenDim})},
                                {NodeOf("a b c d e f g h i j k l = Split x",
                                        {IntAttribute("num_outputs", 12)})},
                                "a f l"))));
  const Tensor x = RandomTensor(DType::kF32, {23}, 0);
  const std::vector<double> all = Elements(x);
  const auto plan = Must(PlanWithRoom(model, {.max_dims = {{"n", 60}}}, {x}));
  const std::vector<Tensor> parts = RunChecked(plan, {x});
  EXPECT_THAT(Elements(parts[0]), ElementsAre(all[0], all[1]));
  EXPECT_THAT(Elements(parts[1]), ElementsAre(all[10], all[11]));
  EXPECT_THAT(Elements(parts[2]), ElementsAre(all[22]));
}

TEST(Runner, PlansAgainWhenASizePassesItsBound) {
  Runner runner(Counting());
  for (const double end : {3, 1, 4, 7, 5, 9, 2, 70000, 6}) {
    const Tensor y = Must(runner.Run({F32({}, {end})}))[0];
    ASSERT_EQ(y.size(), end);
    EXPECT_EQ(y.DoubleAt(y.size() - 1), end - 1);
  }
}

TEST(Runner, KeepsToExactPlansWhereARankFollowsTheSizes) {
  Runner runner(Must(Load(ModelOf(
      GraphOf({Input("x", {kOpenDim, 2})}, {NodeOf("y = Squeeze x")}, "y")))));
  for (int64_t rows = 9; rows > 0; --rows) {
    const Tensor x = RandomTensor(DType::kF32, {rows, 2}, 0);
    EXPECT_EQ(Must(runner.Run({x}))[0].dims().size(), rows == 1 ? 1 : 2);
  }
}

TEST(Runner, StopsPlanningWhenShapesGoOnChanging) {
  const Model model = FromText(kLayers);
  Runner runner(model);
  for (int64_t width = 20; width < 60; ++width) {
    const Tensor x = RandomTensor(DType::kF32, {1, 8, 6, width}, width);
    EXPECT_TRUE(Close(Must(runner.Run({x}))[0], Must(Evaluate(model, {x}))[0]));
  }
  EXPECT_EQ(runner.plans().plans_made(), 5);
}

}  // namespace
}  // namespace tarn::test
