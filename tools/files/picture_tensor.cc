#include "tools/files/picture_tensor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_join.h"
#include "engine/base/status.h"
#include "tools/files/conversion.h"
#include "tools/files/resize.h"

namespace tarn {
namespace {

// How a model takes a picture.
struct Frame {
  Dims dims() const {
    Dims dims = channels_last ? Dims{size.height, size.width, channels}
                              : Dims{channels, size.height, size.width};
    if (batched) dims.insert(dims.begin(), 1);
    return dims;
  }

  bool batched = true;
  bool channels_last = false;
  int channels = 3;
  PictureSize size;
};

bool IsChannelCount(int64_t dim) { return dim == 1 || dim == 3; }

absl::StatusOr<Frame> FindFrame(const TensorDesc& input, PictureSize picture,
                                int64_t open_side) {
  const Dims dims = input.shape.value_or(Dims(4, kOpenDim));
  absl::Status unfit = Invalid(
      "a picture needs the shape [1,C,H,W] or [1,H,W,C] with 1 or 3 channels, "
      "not ",
      ToString(dims));
  Frame frame{.batched = dims.size() == 4};
  if (frame.batched ? !MayEqual(dims[0], 1) : dims.size() != 3) return unfit;

  const DimsView axes = DimsView(dims).last(3);
  frame.channels_last = !IsChannelCount(axes[0]) && IsChannelCount(axes[2]);
  const int64_t channels = axes[frame.channels_last ? 2 : 0];
  if (!IsOpen(channels) && !IsChannelCount(channels)) return unfit;
  frame.channels = channels == 1 ? 1 : 3;

  const auto side = [&](int64_t dim, int64_t own) {
    if (!IsOpen(dim)) return dim;
    return open_side > 0 ? open_side : own;
  };
  const DimsView sides = axes.subspan(frame.channels_last ? 0 : 1, 2);
  frame.size = {side(sides[1], picture.width), side(sides[0], picture.height)};
  return frame;
}

Picture Fit(Picture picture, PictureSize size, double crop_fraction) {
  const PictureSize uncropped = {
      static_cast<int64_t>(size.width / crop_fraction),
      static_cast<int64_t>(size.height / crop_fraction)};
  const PictureSize resized = SizeToCover(picture.size, uncropped);
  if (resized != picture.size)
    picture.changes.push_back("resized to " + ToString(resized));
  if (resized != size)
    picture.changes.push_back("cropped to the central " + ToString(size));
  return ResizeAndCrop(picture, resized, size);
}

absl::StatusOr<std::vector<float>> PerChannel(const std::vector<float>& values,
                                              int channels, float usual,
                                              absl::string_view what) {
  if (values.size() <= 1)
    return std::vector<float>(channels, values.empty() ? usual : values[0]);
  if (std::ssize(values) == channels) return values;
  return Invalid("the ", what, " has ", values.size(),
                 " values, but the channel count is ", channels);
}

// The picture's values in the frame's order. Adds to the picture's changes.
absl::StatusOr<std::vector<float>> Normalize(
    Picture& picture, const Frame& frame, DType dtype,
    const Preprocessing& preprocessing) {
  const bool normalizes =
      !preprocessing.mean.empty() || !preprocessing.deviation.empty();
  if (!IsFloat(dtype) && dtype != DType::kU8)
    return Invalid("a picture needs a float type or u8, not ", Name(dtype));
  if (dtype == DType::kU8 && normalizes)
    return Invalid("a mean and a deviation do not apply to u8");
  const int channels = frame.channels;
  TARN_ASSIGN_OR_RETURN(const auto mean,
                        PerChannel(preprocessing.mean, channels, 0, "mean"));
  TARN_ASSIGN_OR_RETURN(
      const auto deviation,
      PerChannel(preprocessing.deviation, channels, 1, "deviation"));

  const int64_t pixels = frame.size.width * frame.size.height;
  std::vector<float> values(pixels * channels);
  for (int64_t i = 0; i < pixels; ++i) {
    for (int c = 0; c < channels; ++c) {
      const float level =
          static_cast<float>(picture.samples[i * channels + c]) / picture.white;
      values[frame.channels_last ? i * channels + c : c * pixels + i] =
          dtype == DType::kU8 ? std::round(level * 255)
                              : (level - mean[c]) / deviation[c];
    }
  }
  picture.changes.push_back(dtype == DType::kU8 ? "values 0 to 255"
                                                : "scaled to [0,1]");
  if (normalizes) {
    picture.changes.push_back(
        absl::StrCat("normalized with mean ", absl::StrJoin(mean, ","),
                     " and std ", absl::StrJoin(deviation, ",")));
  }
  return values;
}

}  // namespace

absl::StatusOr<PictureTensor> PictureToTensor(
    Picture picture, const TensorDesc& input,
    const Preprocessing& preprocessing, const FileLimits& limits) {
  const std::string original = absl::StrCat(
      ToString(picture.size), picture.channels == 1 ? " grey" : " RGB");
  TARN_ASSIGN_OR_RETURN(const Frame frame, FindFrame(input, picture.size,
                                                     preprocessing.open_side));
  TARN_RETURN_IF_ERROR(CheckPictureSize(frame.size, limits));
  picture = Fit(WithChannels(std::move(picture), frame.channels), frame.size,
                preprocessing.crop_fraction);
  TARN_ASSIGN_OR_RETURN(const auto values,
                        Normalize(picture, frame, input.dtype, preprocessing));
  TARN_ASSIGN_OR_RETURN(const Tensor tensor,
                        TensorFromFloats(input.dtype, frame.dims(), values));
  return PictureTensor{
      tensor,
      absl::StrCat(original, " picture, ", absl::StrJoin(picture.changes, ", "),
                   ", as ", ToString(tensor.dtype(), tensor.dims()))};
}

}  // namespace tarn
