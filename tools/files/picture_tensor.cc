#include "tools/files/picture_tensor.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "api/image/picture_input.h"
#include "api/image/resize.h"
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
  const PictureSize resized = input.FitOf(picture.size, preprocessing).resized;
  if (resized != picture.size) {
    steps.push_back("resized to " + ToString(resized));
  }
  if (resized != input.size) {
    steps.push_back((preprocessing.fit == Fit::kCrop ? "cropped to the central "
                                                     : "padded with grey to ") +
                    ToString(input.size));
  }
  if (preprocessing.bgr && input.channels == 3)
    steps.emplace_back("ordered as BGR");
  steps.emplace_back(
      IsFloat(input.dtype) || preprocessing.normalizes()
          ? absl::StrCat("scaled to [0,", preprocessing.white, "]")
      : input.dtype == DType::kU8 ? "values 0 to 255"
                                  : "values -128 to 127");
  if (!preprocessing.mean.empty() || !preprocessing.deviation.empty()) {
    steps.push_back(absl::StrCat(
        "normalized with mean ",
        PerChannel(preprocessing.mean, input.channels, 0), " and std ",
        PerChannel(preprocessing.deviation, input.channels, 1)));
  }
  if (preprocessing.normalizes() && input.quantization) {
    steps.push_back("quantized with " + ToString(*input.quantization));
  }
  return absl::StrCat(ToString(picture.size),
                      picture.channels == 1 ? " grey" : " RGB", " picture, ",
                      absl::StrJoin(steps, ", "), ", as ",
                      ToString(input.dtype, input.dims()));
}

// Unless it is cropped, a picture keeps its proportions where one side is open,
// as a line of text must.
absl::StatusOr<PictureSize> OpenSides(
    PictureSize picture, const TensorDesc& desc,
    const Preprocessing& preprocessing,
    std::optional<Quantization> quantization) {
  if (const int64_t side = preprocessing.open_side; side > 0)
    return PictureSize{side, side};
  if (preprocessing.fit == Fit::kCrop) return picture;
  constexpr int64_t kLongest = 1 << 20;
  TARN_ASSIGN_OR_RETURN(
      const PictureInput roomiest,
      PictureInput::Of(desc, {kLongest, kLongest}, quantization));
  return roomiest.size == PictureSize{kLongest, kLongest}
             ? picture
             : SizeToFit(picture, roomiest.size);
}

}  // namespace

absl::StatusOr<PictureTensor> PictureToTensor(
    const Picture& picture, const TensorDesc& desc,
    const Preprocessing& preprocessing, const FileLimits& limits,
    std::optional<Quantization> quantization) {
  TARN_ASSIGN_OR_RETURN(
      const PictureSize open_sides,
      OpenSides(picture.size, desc, preprocessing, quantization));
  TARN_ASSIGN_OR_RETURN(const PictureInput input,
                        PictureInput::Of(desc, open_sides, quantization));
  TARN_RETURN_IF_ERROR(CheckPictureSize(input.size, limits));
  TARN_ASSIGN_OR_RETURN(Tensor tensor,
                        Tensor::Allocate(input.dtype, input.dims()));
  TARN_RETURN_IF_ERROR(FillPictureInput(DecodedPixels(picture), input,
                                        preprocessing, tensor.mutable_data()));
  return PictureTensor{std::move(tensor),
                       Account(picture, input, preprocessing),
                       input.FitOf(picture.size, preprocessing)};
}

absl::StatusOr<Picture> TensorToPicture(const Tensor& tensor,
                                        const Preprocessing& preprocessing) {
  Dims dims = tensor.dims();
  if (dims.size() == 2) dims.insert(dims.begin(), 1);
  TARN_ASSIGN_OR_RETURN(const PictureInput form,
                        PictureInput::Of({DType::kF32, dims}, {}));
  const double to_sample = IsFloat(tensor.dtype()) ? 255 / preprocessing.white
                           : tensor.dtype() == DType::kBool ? 255
                                                            : 1;
  const int64_t pixels = form.size.width * form.size.height;
  Picture picture{.size = form.size, .channels = form.channels};
  for (int64_t i = 0; i < pixels; ++i) {
    for (int c = 0; c < form.channels; ++c) {
      const int channel = preprocessing.bgr ? form.channels - 1 - c : c;
      const double sample =
          to_sample * tensor.DoubleAt(form.channels_last
                                          ? i * form.channels + channel
                                          : channel * pixels + i);
      if (IsInteger(tensor.dtype()) && (sample < 0 || sample > 255)) {
        return Invalid("a picture holds integers from 0 to 255, not ", sample);
      }
      picture.samples.push_back(static_cast<uint16_t>(
          std::lround(std::fmin(std::fmax(sample, 0), 255))));
    }
  }
  return picture;
}

}  // namespace tarn
