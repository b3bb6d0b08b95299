// Outputs that a session feeds to the next run.

#include <atomic>
#include <vector>

#include "api/tarn.h"
#include "gmock/gmock.h"
#include "ops/builtin.h"
#include "tests/support/allocation_count.h"
#include "tests/support/graph_check.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

// With keys of zero, attention is the mean of the values so far. Each of two
// heads has one feature.
Model RunningMean() {
  return Must(BuildModel(Must(ParseGraph(R"(
    input x: f32[1,2,tokens,1]
    input past: f32[1,2,length,1]
    input sum: f32[1,2,1,1]
    present = Concat{axis=2}(past, x)
    zeros = Elemwise{mode=sub}(x, x)
    y = Attention(zeros, present, present)
    part = Reduce{axes=[2]}(x)
    next = Elemwise{mode=add}(sum, part)
    output y
    output present
    output next)",
                                         BuiltinCatalog()))));
}

Session StreamUpTo(int64_t bound, const SessionOptions& options = {}) {
  const auto plan = Must(RunningMean().MakePlan(
      {.max_dims = {{"tokens", 4}, {"length", bound}},
       .state = {{"present", "past"}, {"next", "sum"}}}));
  return Must(Session::Create(plan, options));
}

absl::StatusOr<std::vector<Tensor>> Feed(Session& session, double first,
                                         double second) {
  return session.Run({F32({1, 2, 1, 1}, {first, second})});
}

TEST(State, AThousandStepsAllocateNothing) {
  Session session = StreamUpTo(1000);
  float x[2] = {};
  float y[8] = {};
  const TensorView input = TensorView::Plain(DType::kF32, {1, 2, 1, 1}, x);
  const TensorView output = TensorView::Plain(DType::kF32, {1, 2, 4, 1}, y);
  Dims shape;
  const int64_t before = AllocationCount();
  for (int step = 1; step <= 1000; ++step) {
    x[0] = static_cast<float>(step);
    x[1] = -1;
    ASSERT_TRUE(session.RunBounded({input}, {output}, {&shape, 1}).ok());
  }
  EXPECT_EQ(AllocationCount(), before);
  EXPECT_NEAR(y[0], 500.5, 1e-2);
  EXPECT_NEAR(y[1], -1, 1e-5);
  EXPECT_THAT(Elements(Must(session.state().Get("sum"))),
              ElementsAre(500500, -1000));
  for (const PlannedState& state : session.plan().states)
    EXPECT_EQ(state.grows_in_place, state.spec.input == "past");
}

TEST(State, IsReadSetAndCutInTheModelsOrder) {
  Session session = StreamUpTo(8);
  SessionState& state = session.state();
  ASSERT_TRUE(
      Succeeds(state.Set("past", F32({1, 2, 2, 1}, {1, 2, 10, 20}).view())));
  EXPECT_TRUE(Close(Must(Feed(session, 6, 60))[0], F32({1, 2, 1, 1}, {3, 30})));
  EXPECT_THAT(Elements(Must(state.Get("present"))),
              ElementsAre(1, 2, 6, 10, 20, 60));
  ASSERT_TRUE(Succeeds(state.Truncate(1)));
  EXPECT_TRUE(Close(Must(Feed(session, 3, 30))[0], F32({1, 2, 1, 1}, {2, 20})));
  EXPECT_FALSE(state.Truncate(3).ok());
  EXPECT_FALSE(state.Set("past", F32({1, 3, 1, 1}, {1, 2, 3}).view()).ok());
  EXPECT_TRUE(Fails(state.Get("other"), "\"other\""));
  state.Reset();
  EXPECT_TRUE(Close(Must(Feed(session, 3, 30))[0], F32({1, 2, 1, 1}, {3, 30})));
  EXPECT_THAT(Elements(Must(state.Get("sum"))), ElementsAre(3, 30));
}

TEST(State, OutlastsARunThatFailsOrIsCancelled) {
  std::atomic<bool> cancelled = false;
  Session session = StreamUpTo(1, {.cancelled = &cancelled});
  Must(Feed(session, 1, 2));
  cancelled = true;
  EXPECT_TRUE(absl::IsCancelled(Feed(session, 9, 9).status()));
  cancelled = false;
  Must(Feed(session, 3, 4));
  EXPECT_TRUE(Fails(Feed(session, 9, 9), "\"length\" needs 2"));
  EXPECT_THAT(Elements(Must(session.state().Get("past"))),
              ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(Elements(Must(session.state().Get("sum"))), ElementsAre(4, 6));
}

}  // namespace
}  // namespace tarn::test
