// Linked to a libtarn.so that holds just what the digits example needs.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "tarn/tarn.h"

namespace {

using testing::HasSubstr;

TEST(Lean, RunsItsModelWithFastKernels) {
  std::vector<std::string> log;
  tarn_set_log(
      [](void* lines, tarn_log_level /*level*/, const char* message) {
        static_cast<std::vector<std::string>*>(lines)->emplace_back(message);
      },
      &log);
  tarn_model* model = nullptr;
  tarn_plan* plan = nullptr;
  tarn_session* session = nullptr;
  ASSERT_EQ(tarn_model_load_file("tests/api/c/digits.tarn", nullptr, &model),
            TARN_OK);
  ASSERT_EQ(tarn_plan_create(model, nullptr, &plan), TARN_OK);
  ASSERT_EQ(tarn_session_create(plan, nullptr, &session), TARN_OK);
  tarn_set_log(nullptr, nullptr);
  EXPECT_THAT(log, testing::ElementsAre(HasSubstr("planned")));

  std::vector<uint8_t> pixels;
  for (const char pixel : std::string(".######."
                                      ".....##."
                                      ".....#.."
                                      "..#####."
                                      "....#..."
                                      "...##..."
                                      "...#...."
                                      "..##....")) {
    pixels.push_back(pixel == '#' ? 255 : 0);
  }
  tarn_image image = TARN_IMAGE_INIT;
  image.format = TARN_PIXELS_GREY;
  image.width = image.height = 8;
  image.pixels = pixels.data();
  image.bytes = pixels.size();
  const tarn_tensor_info* info = tarn_plan_input(plan, 0);
  std::vector<float> seven(info->bytes / sizeof(float));
  ASSERT_EQ(
      tarn_image_to_tensor(&image, nullptr, info, seven.data(), info->bytes),
      TARN_OK);

  std::vector<float> scores(10);
  const tarn_input input = {seven.data(), seven.size() * sizeof(float)};
  const tarn_output output = {scores.data(), scores.size() * sizeof(float)};
  ASSERT_EQ(tarn_session_run(session, &input, 1, &output, 1), TARN_OK)
      << tarn_last_error();
  EXPECT_GT(scores[7], 0.9);
  tarn_session_destroy(session);
  tarn_plan_destroy(plan);
  tarn_model_destroy(model);
}

TEST(Lean, SaysWhatItLacks) {
  tarn_model* model = nullptr;
  EXPECT_EQ(
      tarn_model_load_file("examples/digits/digits.onnx", nullptr, &model),
      TARN_ERROR_UNSUPPORTED);
  EXPECT_THAT(tarn_last_error(), HasSubstr("with `tarn convert`"));
  EXPECT_EQ(tarn_model_load_file("tests/format/version1/every_operator.tarn",
                                 nullptr, &model),
            TARN_ERROR_UNSUPPORTED);
  EXPECT_THAT(tarn_last_error(), HasSubstr("\"Fourier\" (1 node)"));
}

}  // namespace
