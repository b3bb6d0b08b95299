// Models, the weights that their plans share, and very deep graphs.

#include "engine/compiler/model.h"

#include <cstdint>
#include <cstring>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "engine/compiler/hook_kernel.h"
#include "engine/compiler/weight_cache.h"
#include "engine/runtime/session.h"
#include "ops/elementwise/elemwise.h"
#include "ops/movement/concat.h"
#include "ops/movement/transpose.h"
#include "tests/engine/small_catalog.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

class WeightCacheTest : public testing::Test {
 protected:
  Tensor Pack(const Tensor& source, absl::string_view format) {
    return Must(cache_.Pack(source, format, source.bytes(),
                            [&](const Tensor& aligned, void* packed) {
                              ++packings_;
                              EXPECT_TRUE(aligned.is_aligned());
                              std::memcpy(packed, aligned.data(),
                                          aligned.bytes());
                            }));
  }

  WeightCache cache_;
  int packings_ = 0;
};

TEST_F(WeightCacheTest, PacksOncePerSourceShapeAndFormat) {
  const Tensor weights = F32({4}, {1, 2, 3, 4});
  const Tensor packed = Pack(weights, "a");
  EXPECT_EQ(Pack(weights, "a").data(), packed.data());
  EXPECT_EQ(packings_, 1);
  Pack(weights, "b");
  Pack(Must(weights.Reshaped({2, 2})), "a");
  EXPECT_EQ(packings_, 3);
  EXPECT_EQ(cache_.FinishPlan(), 3 * weights.bytes());

  EXPECT_EQ(Pack(weights, "a").data(), packed.data());
  EXPECT_EQ(cache_.FinishPlan(), weights.bytes());
}

TEST_F(WeightCacheTest, DoesNotMistakeANewTensorAtAnOldAddress) {
  float memory = 0;
  for (const float value : {1.0F, 2.0F}) {
    memory = value;
    const Tensor source =
        Must(Tensor::Within(Buffer::Borrow(&memory, 4), 0, DType::kF32, {}));
    EXPECT_EQ(*Pack(source, "a").data<float>(), value);
  }
}

TEST_F(WeightCacheTest, AlignsTheSourceAndForgetsItWhenItIsGone) {
  const std::weak_ptr<Buffer> packed =
      Pack(Must(Tensor::Within(Must(Buffer::Allocate(5)), 1, DType::kF32, {})),
           "a")
          .buffer();
  cache_.FinishPlan();
  EXPECT_TRUE(packed.expired());
}

constexpr absl::string_view kLayer = R"(
    input x: f32[n,32]
    const w: f32[48,32]
    const scale: f32[48]
    t = Transpose(w)
    p = MatMul(x, t)
    y = Elemwise{mode=mul}(p, scale)
    output y)";

Catalog WithMatMulKernel(const KernelCandidate& kernel) {
  Catalog catalog = SmallCatalog();
  for (Catalog::Entry& entry : catalog.operators) {
    if (entry.op.name() == "MatMul") entry.kernels = {kernel};
  }
  return catalog;
}

TEST(Model, ASecondPlanSharesTheWeights) {
  static int packings = 0;
  static std::vector<const std::byte*> packed_forms;
  // Stands in for the matrix kernels, to see what the cache gives them.
  const KernelCandidate spy = {
      "spy", SmallCatalog().Find("MatMul")->kernels.front().match,
      [](const KernelQuery& query, WeightCache& weights) {
        packed_forms.push_back(
            Must(weights.Pack(*query.inputs[1].constant, "spy", 1,
                              [](const Tensor&, void*) { ++packings; }))
                .data());
        return SmallCatalog().Find("MatMul")->kernels.front().prepare(query,
                                                                      weights);
      }};
  const Catalog catalog = WithMatMulKernel(spy);
  const Model model = Must(Model::Create(GraphOf(kLayer), catalog));
  const auto first = Must(model.MakePlan({.dims = {{"n", 20}}}));
  const auto second = Must(model.MakePlan({.dims = {{"n", 30}}}));
  ASSERT_EQ(packed_forms.size(), 2);
  EXPECT_EQ(packed_forms[0], packed_forms[1]);
  EXPECT_EQ(packings, 1);
  EXPECT_EQ(first->constants.back().data(), second->constants.back().data());
  EXPECT_EQ(first->weight_bytes, second->weight_bytes);
}

TEST(Model, APlanThatFailedLeavesNoWeightsOnTheNextOnesAccount) {
  // Packs as many bytes as there are rows, and then gives up on more than one.
  const KernelCandidate fussy = {
      "fussy", SmallCatalog().Find("MatMul")->kernels.front().match,
      [](const KernelQuery& query,
         WeightCache& weights) -> absl::StatusOr<std::unique_ptr<Kernel>> {
        const int64_t rows = query.inputs[0].dims[0];
        Must(weights.Pack(*query.inputs[1].constant, absl::StrCat(rows), rows,
                          [](const Tensor&, void*) {}));
        if (rows > 1) return Invalid("too many rows");
        return MakeHookKernel(query.op, {});
      }};
  const Catalog catalog = WithMatMulKernel(fussy);
  const Model model = Must(Model::Create(GraphOf(R"(
    input x: f32[n,32]
    const w: f32[32,48]
    y = MatMul(x, w)
    output y)"),
                                         catalog));
  EXPECT_TRUE(Fails(model.MakePlan({.dims = {{"n", 20}}}), "too many rows"));
  EXPECT_EQ(Must(model.MakePlan({.dims = {{"n", 1}}}))->weight_bytes, 1);
}

TEST(Model, PlansInManyThreadsAndItsPlansOutliveIt) {
  std::vector<std::shared_ptr<const Plan>> plans(4);
  {
    const Model model = ModelOf(kLayer);
    std::vector<std::jthread> threads;
    for (int i = 0; i < std::ssize(plans); ++i) {
      threads.emplace_back(
          [&, i] { plans[i] = Must(model.MakePlan({.dims = {{"n", i}}})); });
    }
  }
  for (const auto& plan : plans) {
    const Tensor x = RandomTensor(DType::kF32, plan->inputs[0].dims, 0);
    EXPECT_TRUE(Close(Must(Must(Session::Create(plan)).Run({x}))[0],
                      Must(RunEagerly(GraphOf(kLayer), {x}))[0]));
  }
}

TEST(Model, NeedsAnOutput) {
  EXPECT_TRUE(Fails(Model::Create(GraphOf("input x: f32[1]"), SmallCatalog()),
                    "the graph has no outputs"));
}

// A recursion over any of these chains would overflow the stack, and a pass
// that is quadratic in them would never end.
TEST(Model, CopesWithVeryDeepGraphs) {
  constexpr int kDepth = 50'000;
  const Op links[] = {Elemwise{Elemwise::Mode::kNeg}, Transpose{}, Concat{}};
  for (const Op& link : links) {
    Graph graph;
    GraphBuilder builder(graph);
    Var* x = builder.Input("x", {DType::kF32, Dims{1, 2}});
    Var* y = builder.Apply(Elemwise{Elemwise::Mode::kAbs}, {x});
    for (int i = 0; i < kDepth; ++i) {
      y = builder.Apply(link, {y});
      x = builder.Apply(link, {x});  // Dead code.
    }
    builder.Output("y", y);
    const auto plan =
        Must(Must(Model::Create(std::move(graph), SmallCatalog())).MakePlan());
    EXPECT_EQ(plan->tensor_bytes, 0);
    Session session = Must(Session::Create(plan));
    EXPECT_THAT(Elements(Must(session.Run({F32({1, 2}, {-3, 4})}))[0]),
                ElementsAre(3, 4));
  }
}

}  // namespace
}  // namespace tarn::test
