#include "tests/api/c/handles.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "tests/format/saved_models.h"
#include "tests/support/testing.h"

namespace tarn::test {

testing::AssertionResult Ok(tarn_status status) {
  return Gives(status, TARN_OK, "");
}

testing::AssertionResult Gives(tarn_status status, tarn_status expected,
                               absl::string_view text) {
  if (status == expected && absl::StrContains(tarn_last_error(), text)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << tarn_status_name(status) << ": " << tarn_last_error();
}

std::string FileOf(absl::string_view text) {
  return Must(SerializeModel(ModelOf(text)));
}

Owned<tarn_model> Load(const std::string& file,
                       const tarn_load_options* options) {
  tarn_model* model = nullptr;
  EXPECT_TRUE(
      Ok(tarn_model_load_buffer(file.data(), file.size(), options, &model)));
  return {model, tarn_model_destroy};
}

Owned<tarn_plan> PlanOf(const tarn_model* model, int64_t n) {
  tarn_bindings* bindings = nullptr;
  if (n >= 0) {
    EXPECT_TRUE(Ok(tarn_bindings_create(&bindings)));
    EXPECT_TRUE(Ok(tarn_bindings_set_dim(bindings, "n", n)));
  }
  tarn_plan* plan = nullptr;
  EXPECT_TRUE(Ok(tarn_plan_create(model, bindings, &plan)));
  tarn_bindings_destroy(bindings);
  return {plan, tarn_plan_destroy};
}

Owned<tarn_session> SessionOf(const tarn_plan* plan,
                              const tarn_session_options* options) {
  tarn_session* session = nullptr;
  EXPECT_TRUE(Ok(tarn_session_create(plan, options, &session)));
  return {session, tarn_session_destroy};
}

tarn_status RunInto(tarn_session* session, const std::vector<float>& input,
                    std::vector<float>& output) {
  output.resize(std::max(
      output.size(), tarn_session_output(session, 0)->bytes / sizeof(float)));
  const tarn_input in = {input.data(), input.size() * sizeof(float)};
  const tarn_output out = {output.data(), output.size() * sizeof(float)};
  return tarn_session_run(session, &in, 1, &out, 1);
}

std::vector<float> RunOn(tarn_session* session,
                         const std::vector<float>& input) {
  std::vector<float> output;
  EXPECT_TRUE(Ok(RunInto(session, input, output)));
  return output;
}

}  // namespace tarn::test
