#include "tools/files/picture_tensor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "api/image/picture_input.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

class DecodedPixels final : public PixelSource {
 public:
  explicit DecodedPixels(const Picture& picture) : picture_(picture) {}

  PictureSize size() const override { return picture_.size; }
  int channels() const override { return picture_.channels; }
  int white() const override { return picture_.white; }
  void Read(int64_t y, int64_t x, int64_t count,
            uint16_t* samples) const override {
    std::copy_n(picture_.Pixel(y, x), count * picture_.channels, samples);
  }

 private:
  const Picture& picture_;
};

std::string PerChannel(std::vector<float> values, int channels, float usual) {
  values.resize(channels, values.empty() ? usual : values.front());
  return absl::StrJoin(values, ",");
}

std::string Account(const Picture& picture, const PictureInput& input,
                    const Preprocessing& preprocessing) {
  std::vector<std::string> steps = picture.changes;
  if (picture.channels != input.channels) {
    steps.emplace_back(input.channels == 3 ? "converted to RGB"
                                           : "converted to grey");
  }
  const PictureSize resized =
      input.Resized(picture.size, preprocessing.crop_fraction);
  if (resized != picture.size) {
    steps.push_back("resized to " + ToString(resized));
  }
  if (resized != input.size) {
    steps.push_back("cropped to the central " + ToString(input.size));
  }
  steps.emplace_back(IsFloat(input.dtype) || preprocessing.normalizes()
                         ? "scaled to [0,1]"
                     : input.dtype == DType::kU8 ? "values 0 to 255"
                                                 : "values -128 to 127");
  if (preprocessing.normalizes()) {
    steps.push_back(absl::StrCat(
        "normalized with mean ",
        PerChannel(preprocessing.mean, input.channels, 0), " and std ",
        PerChannel(preprocessing.deviation, input.channels, 1)));
    if (const auto& quantization = input.quantization) {
      steps.push_back("quantized with " + ToString(*quantization));
    }
  }
  return absl::StrCat(ToString(picture.size),
                      picture.channels == 1 ? " grey" : " RGB", " picture, ",
                      absl::StrJoin(steps, ", "), ", as ",
                      ToString(input.dtype, input.dims()));
}

}  // namespace

absl::StatusOr<PictureTensor> PictureToTensor(
    const Picture& picture, const TensorDesc& desc,
    const Preprocessing& preprocessing, const FileLimits& limits,
    std::optional<Quantization> quantization) {
  const int64_t side = preprocessing.open_side;
  TARN_ASSIGN_OR_RETURN(
      const PictureInput input,
      PictureInput::Of(desc, side > 0 ? PictureSize{side, side} : picture.size,
                       quantization));
  TARN_RETURN_IF_ERROR(CheckPictureSize(input.size, limits));
  TARN_ASSIGN_OR_RETURN(Tensor tensor,
                        Tensor::Allocate(input.dtype, input.dims()));
  TARN_RETURN_IF_ERROR(FillPictureInput(DecodedPixels(picture), input,
                                        preprocessing, tensor.mutable_data()));
  return PictureTensor{std::move(tensor),
                       Account(picture, input, preprocessing)};
}

}  // namespace tarn
