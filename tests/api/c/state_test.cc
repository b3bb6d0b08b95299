#include <string>
#include <vector>

#include "tests/api/c/handles.h"

namespace tarn::test {
namespace {

using testing::ElementsAre;

TEST(CState, GrowsAndIsReadSetCutAndReset) {
  const std::string file = FileOf(R"(
    input x: f32[1]
    input past: f32[n]
    present = Concat{axis=0}(past, x)
    y = Reduce{axes=[0]}(present)
    output y
    output present)");
  tarn_bindings* bindings = nullptr;
  tarn_plan* made = nullptr;
  ASSERT_TRUE(Ok(tarn_bindings_create(&bindings)));
  EXPECT_TRUE(Ok(tarn_bindings_set_state(bindings, "present", "past")));
  EXPECT_TRUE(Ok(tarn_bindings_set_max_dim(bindings, "n", 2)));
  EXPECT_TRUE(Ok(tarn_plan_create(Load(file).get(), bindings, &made)));
  tarn_bindings_destroy(bindings);
  const Owned<tarn_plan> plan(made, tarn_plan_destroy);
  const auto session = SessionOf(plan.get());
  tarn_state* state = tarn_session_state(session.get());

  EXPECT_THAT(RunOn(session.get(), {1}), ElementsAre(1));
  EXPECT_THAT(RunOn(session.get(), {2}), ElementsAre(3));
  EXPECT_THAT(RunOn(session.get(), {4}), ElementsAre(7));
  std::vector<float> y(1);
  EXPECT_TRUE(
      Gives(RunInto(session.get(), {8}, y), TARN_ERROR_PAST_BOUND, "\"n\""));
  EXPECT_EQ(tarn_state_length(state), 3);
  EXPECT_EQ(tarn_state_tensor(state, 0)->bytes, 12);
  EXPECT_EQ(tarn_state_tensor(state, 1), nullptr);

  std::vector<float> kept(3);
  EXPECT_EQ(tarn_state_get(state, "past", kept.data(), 8), TARN_ERROR_INVALID);
  ASSERT_TRUE(Ok(tarn_state_get(state, "past", kept.data(), 12)));
  EXPECT_THAT(kept, ElementsAre(1, 2, 4));
  ASSERT_TRUE(Ok(tarn_state_truncate(state, 1)));
  EXPECT_THAT(RunOn(session.get(), {8}), ElementsAre(9));
  const int64_t length = 2;
  const tarn_shaped_input value = {
      .data = &kept[1], .bytes = 8, .shape = &length, .rank = 1};
  ASSERT_TRUE(Ok(tarn_state_set(state, "past", &value)));
  EXPECT_THAT(RunOn(session.get(), {8}), ElementsAre(14));
  ASSERT_TRUE(Ok(tarn_state_reset(state)));
  EXPECT_THAT(RunOn(session.get(), {8}), ElementsAre(8));
}

}  // namespace
}  // namespace tarn::test
