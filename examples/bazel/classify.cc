// Prints the digits model's score for each class: classify MODEL PICTURE.png

#include <png.h>

#include <cstdint>
#include <iostream>
#include <vector>

#include "api/tarn.h"

namespace {

// A grey picture from 0 to 1, as f32[1,1,height,width].
absl::StatusOr<tarn::Tensor> ReadPicture(const char* path) {
  png_image png = {.version = PNG_IMAGE_VERSION};
  if (!png_image_begin_read_from_file(&png, path)) {
    return absl::InvalidArgumentError(png.message);
  }
  png.format = PNG_FORMAT_GRAY;
  std::vector<uint8_t> pixels(size_t{png.width} * png.height);
  if (!png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr)) {
    return absl::InvalidArgumentError(png.message);
  }
  std::vector<float> values(pixels.begin(), pixels.end());
  for (float& value : values) value /= 255;
  return tarn::Tensor::Of<float>({1, 1, png.height, png.width}, values);
}

absl::Status Classify(const char* file, const char* picture) {
  TARN_ASSIGN_OR_RETURN(const tarn::Model model, tarn::LoadModel(file));
  TARN_ASSIGN_OR_RETURN(const auto plan, model.MakePlan({}));
  TARN_ASSIGN_OR_RETURN(auto session, tarn::Session::Create(plan, {}));
  TARN_ASSIGN_OR_RETURN(const tarn::Tensor image, ReadPicture(picture));
  TARN_ASSIGN_OR_RETURN(const auto outputs, session.Run({image}));
  for (int64_t i = 0; i < outputs[0].size(); ++i) {
    std::cout << i << "  " << outputs[0].data<float>()[i] << '\n';
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 3 ? Classify(argv[1], argv[2])
                : absl::InvalidArgumentError("give a model and a PNG file");
  if (!status.ok()) std::cerr << "classify: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
