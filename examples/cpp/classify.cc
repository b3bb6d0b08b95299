// Prints a classifier's score for each class: classify MODEL PICTURE.png

#include <png.h>
#include <tarn/tarn.h>

#include <cstddef>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <vector>

namespace {

struct Destroy {
  void operator()(tarn_model* model) const { tarn_model_destroy(model); }
  void operator()(tarn_plan* plan) const { tarn_plan_destroy(plan); }
  void operator()(tarn_session* session) const {
    tarn_session_destroy(session);
  }
};

void Check(tarn_status status) {
  if (status != TARN_OK) throw std::runtime_error(tarn_last_error());
}

// Calls a function whose last parameter receives a new T, and owns that.
template <class T, class Function, class... Arguments>
std::unique_ptr<T, Destroy> Make(Function function, Arguments... arguments) {
  T* handle = nullptr;
  Check(function(arguments..., &handle));
  return std::unique_ptr<T, Destroy>(handle);
}

// In an app, the pixels would come from a camera or a bitmap.
std::vector<std::byte> ReadPicture(const char* path, const tarn_model* model,
                                   const tarn_tensor_info& input) {
  png_image png = {};
  png.version = PNG_IMAGE_VERSION;
  if (!png_image_begin_read_from_file(&png, path)) {
    throw std::runtime_error(png.message);
  }
  png.format = PNG_FORMAT_RGB;
  std::vector<std::byte> pixels(size_t{3} * png.width * png.height);
  if (!png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr)) {
    throw std::runtime_error(png.message);
  }

  tarn_image image = TARN_IMAGE_INIT;
  image.format = TARN_PIXELS_RGB;
  image.width = static_cast<int32_t>(png.width);
  image.height = static_cast<int32_t>(png.height);
  image.pixels = pixels.data();
  image.bytes = pixels.size();
  std::vector<std::byte> tensor(input.bytes);
  Check(tarn_image_to_tensor(&image, tarn_model_preprocessing(model), &input,
                             tensor.data(), tensor.size()));
  return tensor;
}

std::vector<float> Classify(const char* file, const char* picture) {
  const auto model = Make<tarn_model>(tarn_model_load_file, file, nullptr);
  const auto plan = Make<tarn_plan>(tarn_plan_create, model.get(), nullptr);
  const auto session =
      Make<tarn_session>(tarn_session_create, plan.get(), nullptr);

  const tarn_tensor_info* in = tarn_plan_input(plan.get(), 0);
  const tarn_tensor_info* out = tarn_plan_output(plan.get(), 0);
  if (!in || !out || out->dtype != TARN_F32) {
    throw std::runtime_error("that is no classifier");
  }
  const std::vector<std::byte> tensor = ReadPicture(picture, model.get(), *in);
  std::vector<float> scores(out->bytes / sizeof(float));
  const tarn_input input = {tensor.data(), tensor.size()};
  const tarn_output output = {scores.data(), out->bytes};
  Check(tarn_session_run(session.get(), &input, 1, &output, 1));
  return scores;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("give a model and a PNG file");
  int index = 0;
  for (const float score : Classify(argv[1], argv[2])) {
    std::cout << index++ << "  " << score << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "classify: " << error.what() << '\n';
  return 1;
}
