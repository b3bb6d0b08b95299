#include "engine/runtime/session.h"

#include <cstring>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "engine/base/denormals.h"
#include "engine/base/status.h"
#include "ops/elementwise/cast.h"
#include "tests/engine/small_catalog.h"
#include "tests/support/allocation_count.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class SessionTest : public testing::Test {
 protected:
  static TensorView View(const void* data) {
    return TensorView::Plain(DType::kF32, {2, 2}, data);
  }
  absl::Status RunOn(const TensorView& x) {
    return session_.Run({x}, {View(y_), View(z_)});
  }

  Session session_ = Must(Session::Create(Must(ModelOf(R"(
    input x: f32[2,2]
    y = Elemwise{mode=neg}(x)
    z = Elemwise{mode=mul}(x, y)
    output y
    output z)")
                                                   .MakePlan())));
  float x_[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  float y_[4] = {};
  float z_[4] = {};
};

TEST_F(SessionTest, FollowsTheCallersBuffersFromRunToRun) {
  EXPECT_TRUE(Succeeds(RunOn(View(x_))));
  EXPECT_THAT(z_, ElementsAre(-1, -4, -9, -16));
  Session moved = std::move(session_);
  EXPECT_TRUE(Succeeds(moved.Run({View(x_ + 4)}, {View(z_), View(x_)})));
  EXPECT_THAT(y_, ElementsAre(-1, -2, -3, -4));
  EXPECT_THAT(z_, ElementsAre(-5, -6, -7, -8));
  EXPECT_THAT(x_, ElementsAre(-25, -36, -49, -64, 5, 6, 7, 8));
}

TEST_F(SessionTest, ChecksEveryBufferBeforeItWritesAny) {
  EXPECT_TRUE(Fails(session_.Run({}, {View(y_), View(z_)}),
                    "the plan has 1 input, but got 0"));
  EXPECT_TRUE(Fails(session_.Run({View(x_)}, {View(y_)}),
                    "the plan has 2 outputs, but got 1"));
  EXPECT_TRUE(Fails(RunOn(TensorView::Plain(DType::kF32, {4}, x_)),
                    R"(input "x": the plan takes f32[2,2], not f32[4])"));
  EXPECT_TRUE(
      Fails(RunOn(TensorView::Plain(DType::kI32, {2, 2}, x_)), "not i32[2,2]"));
  EXPECT_TRUE(Fails(RunOn({DType::kF32, {2, 2}, {1, 2}, x_}), "strides [1,2]"));
  EXPECT_TRUE(Fails(RunOn({DType::kF32, {2, 2}, {}, x_}), "strides []"));
  EXPECT_TRUE(Fails(RunOn(View(reinterpret_cast<char*>(x_) + 1)),
                    "not aligned to 4 bytes"));
  EXPECT_TRUE(Fails(session_.Run({View(x_)}, {View(y_), View(nullptr)}),
                    R"(output "z": the buffer is null)"));
  EXPECT_TRUE(Fails(session_.Run({View(x_)}, {View(y_), View(x_ + 3)}),
                    R"(output "z" overlaps another buffer)"));
  EXPECT_TRUE(Fails(session_.Run({View(x_)}, {View(y_), View(y_)}),
                    R"(output "z" overlaps another buffer)"));
  EXPECT_THAT(y_, Each(0));
}

TEST_F(SessionTest, TakesATensorAtAnyAddress) {
  const auto file = Must(Buffer::Allocate(17));
  std::memcpy(file->data() + 1, x_, 16);
  const Tensor x = Must(Tensor::Within(file, 1, DType::kF32, {2, 2}));
  EXPECT_THAT(Elements(Must(session_.Run({x}))[0]),
              ElementsAre(-1, -2, -3, -4));
}

TEST_F(SessionTest, TimesEachStep) {
  std::vector<double> seconds(2, -1);
  const auto run = [&] {
    return session_.Run({View(x_)}, {View(y_), View(z_)},
                        absl::MakeSpan(seconds));
  };
  EXPECT_TRUE(Succeeds(run()));
  EXPECT_THAT(seconds, Each(testing::Ge(0)));
  seconds.pop_back();
  EXPECT_TRUE(Fails(run(), "2 steps to time, not 1"));
}

TEST(Session, EmptyTensorsNeedNoMemory) {
  const Model model =
      ModelOf("input x: f32[0,3]\n y = Transpose(x)\n output y");
  EXPECT_TRUE(
      Succeeds(Must(Session::Create(Must(model.MakePlan())))
                   .Run({TensorView::Plain(DType::kF32, {0, 3}, nullptr)},
                        {TensorView::Plain(DType::kF32, {3, 0}, nullptr)})));
}

// Large enough to be threaded, with an intermediate in the arena.
constexpr absl::string_view kTwoLayers = R"(
    input x: f32[128,128]
    const w: f32[128,128]
    a = MatMul(x, w)
    b = Elemwise{mode=tanh}(a)
    y = MatMul(b, w)
    output y)";

TEST(Session, ChecksItsOptions) {
  EXPECT_TRUE(Fails(Session::Create(nullptr), "a session needs a plan"));
  EXPECT_TRUE(Fails(
      Session::Create(Must(ModelOf(kTwoLayers).MakePlan()), {.threads = 0}),
      "the number of threads must be from 1"));
}

TEST(Session, SaysSoIfTheMachineHasLessMemoryThanTheLimit) {
  Graph graph(Limits{.max_plan_bytes = INT64_MAX, .max_plan_flops = INT64_MAX});
  GraphBuilder builder(graph);
  Var* x = builder.Input("x", {DType::kF32, Dims{int64_t{1} << 50}});
  builder.Output("y", builder.Apply(Cast{DType::kF16},
                                    {builder.Apply(Cast{DType::kF64}, {x})}));
  const Model model = Must(Model::Create(std::move(graph), SmallCatalog()));
  EXPECT_TRUE(Fails(Session::Create(Must(model.MakePlan())), "out of memory"));
}

TEST(Session, RunAllocatesNothingAndKeepsTheCallersDenormalMode) {
  const auto plan = Must(ModelOf(kTwoLayers).MakePlan());
  const Tensor x = RandomTensor(DType::kF32, {128, 128}, 0);
  const Tensor y = Must(Tensor::Allocate(DType::kF32, {128, 128}));
  for (const int threads : {1, 2}) {
    const int64_t before_creation = AllocationCount();
    Session session = Must(Session::Create(plan, {.threads = threads}));
    const int64_t before = AllocationCount();
    ASSERT_GT(before, before_creation) << "allocations are not counted";
    const absl::Status status = session.Run({x.view()}, {y.view()});
    EXPECT_EQ(AllocationCount(), before);
    EXPECT_TRUE(Succeeds(status));
    EXPECT_FALSE(DenormalsAreFlushed());

    const ScopedFlushDenormals flush;
    EXPECT_TRUE(Succeeds(session.Run({x.view()}, {y.view()})));
    EXPECT_TRUE(DenormalsAreFlushed());
  }
}

TEST(Session, ManyRunOnePlanAtOnceWithOrWithoutASharedPool) {
  const auto plan = Must(ModelOf(kTwoLayers).MakePlan());
  const auto pool = Must(ThreadPool::Create(2));
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i) {
    const Tensor x = RandomTensor(DType::kF32, {128, 128}, i);
    const Tensor alone = Must(Must(Session::Create(plan)).Run({x}))[0];
    threads.emplace_back([=] {
      Session session =
          Must(Session::Create(plan, {.thread_pool = i < 2 ? pool : nullptr}));
      for (int run = 0; run < 10; ++run) {
        EXPECT_TRUE(Close(Must(session.Run({x}))[0], alone, 0));
      }
    });
  }
}

// Passes on a number that is not negative, by way of its scratch.
struct Positive {
  static constexpr absl::string_view kName = "Positive";
  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Positive&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const {
    Inferred inferred = Inferred::From(inputs, {{DType::kF32, Dims{1}}});
    inferred.scratch_size = {.shared = 100, .per_worker = 4};
    return inferred;
  }
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const {
    float* last = args.WorkerScratch<float>(args.threads.size() - 1);
    *last = *args.inputs[0].as<float>();
    std::memset(args.SharedScratch<char>(), 0xff, 100);
    if (*last < 0) return Invalid(*last, " is negative");
    *args.outputs[0].as<float>() = *last;
    return absl::OkStatus();
  }
};

TEST(Session, NamesTheNodeThatFailsOnTheDataAndRunsAgain) {
  Graph graph;
  GraphBuilder builder(graph);
  Var* x = builder.Input("x", {DType::kF32, Dims{1}});
  builder.SetOrigin({"guard"});
  builder.Output("y", builder.Apply(Positive{}, {x}));
  const auto plan =
      Must(Must(Model::Create(std::move(graph), SmallCatalog())).MakePlan());
  EXPECT_EQ(KernelNames(*plan), "plain");
  EXPECT_EQ(plan->ArenaBytes(3), 128 + 3 * 64);

  Session session = Must(Session::Create(plan, {.threads = 3}));
  EXPECT_TRUE(Fails(session.Run({F32({1}, {-2})}),
                    R"(node "guard" (Positive): -2 is negative)"));
  EXPECT_THAT(Elements(Must(session.Run({F32({1}, {2})}))[0]), ElementsAre(2));
}

}  // namespace
}  // namespace tarn::test
