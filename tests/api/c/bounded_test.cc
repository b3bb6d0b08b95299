// Bounded sizes and runners.

#include <array>
#include <string>
#include <vector>

#include "tests/api/c/handles.h"
#include "tests/support/testing.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

const std::string& TwiceOver() {
  static const std::string& file = *new std::string(FileOf(R"(
    input x: f32[n]
    y = Concat{axis=0}(x, x)
    output y)"));
  return file;
}

Owned<tarn_plan> PlanUpTo(const tarn_model* model, int64_t bound) {
  tarn_bindings* bindings = nullptr;
  tarn_plan* plan = nullptr;
  EXPECT_TRUE(Ok(tarn_bindings_create(&bindings)));
  EXPECT_TRUE(Ok(tarn_bindings_set_max_dim(bindings, "n", bound)));
  EXPECT_TRUE(Ok(tarn_plan_create(model, bindings, &plan)));
  tarn_bindings_destroy(bindings);
  return {plan, tarn_plan_destroy};
}

TEST(CBounds, AProgramThatExpectsStaticOutputsGetsNoSession) {
  const auto plan = PlanUpTo(Load(TwiceOver()).get(), 3);
  tarn_session* session = nullptr;
  EXPECT_TRUE(Gives(tarn_session_create(plan.get(), nullptr, &session),
                    TARN_ERROR_INVALID, "you will ask for it"));
}

TEST(CBounds, AnOutputReportsItsLargestShapeAndThenItsActualOne) {
  const auto plan = PlanUpTo(Load(TwiceOver()).get(), 3);
  const tarn_tensor_info* planned = tarn_plan_output(plan.get(), 0);
  EXPECT_EQ(planned->shape[0], -1);
  EXPECT_EQ(planned->max_shape[0], 6);
  EXPECT_EQ(planned->bytes, 24);

  tarn_session_options options = TARN_SESSION_OPTIONS_INIT;
  options.asks_for_shapes = 1;
  const auto session = SessionOf(plan.get(), &options);
  int64_t length = 2;
  ASSERT_TRUE(Ok(tarn_session_set_input_shape(session.get(), 0, &length, 1)));
  std::vector<float> y(6);
  ASSERT_TRUE(Ok(RunInto(session.get(), {7, 8}, y)));
  EXPECT_EQ(tarn_session_output(session.get(), 0)->shape[0], 4);
  EXPECT_EQ(tarn_session_output(session.get(), 0)->bytes, 16);
  EXPECT_THAT(y, ElementsAre(7, 8, 7, 8, 0, 0));

  length = 4;
  ASSERT_TRUE(Ok(tarn_session_set_input_shape(session.get(), 0, &length, 1)));
  EXPECT_TRUE(Gives(RunInto(session.get(), {1, 2, 3, 4}, y),
                    TARN_ERROR_PAST_BOUND, "needs 4"));
  int64_t needed = 0;
  EXPECT_STREQ(tarn_session_exceeded_bound(session.get(), &needed), "n");
  EXPECT_EQ(needed, 4);
}

TEST(CRunner, TakesAnyShape) {
  tarn_runner* made = nullptr;
  ASSERT_TRUE(
      Ok(tarn_runner_create(Load(TwiceOver()).get(), nullptr, nullptr, &made)));
  const Owned<tarn_runner> runner(made, tarn_runner_destroy);
  for (int64_t length = 1; length < 200; length += 19) {
    const std::vector<float> x(length, static_cast<float>(length));
    tarn_shaped_input input = {x.data(), x.size() * 4, &length, 1};
    ASSERT_TRUE(Ok(tarn_runner_run(made, &input, 1)));
    ASSERT_EQ(tarn_runner_output(made, 0)->shape[0], 2 * length);
    EXPECT_EQ(static_cast<const float*>(
                  tarn_runner_output_data(made, 0))[2 * length - 1],
              length);
    input.bytes -= 4;
    EXPECT_TRUE(
        Gives(tarn_runner_run(made, &input, 1), TARN_ERROR_INVALID, "bytes"));
    EXPECT_EQ(tarn_runner_output(made, 0), nullptr);
  }
}

}  // namespace
}  // namespace tarn::test
