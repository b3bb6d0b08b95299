#include "api/image/picture_input.h"

#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <vector>

#include "api/image/resize.h"
#include "engine/base/status.h"

namespace tarn {
namespace {

// Keeps the resizer's tables small, and its products of two sides in range.
constexpr int64_t kMaxInputSide = 1 << 20;

// The grey with which the YOLO family is trained.
constexpr float kBarLevel = 114.0F / 255;

using PerChannel = std::array<float, 3>;

bool IsChannelCount(int64_t dim) { return dim == 1 || dim == 3; }

absl::StatusOr<PerChannel> Spread(const std::vector<float>& values,
                                  int channels, float usual,
                                  absl::string_view what) {
  if (values.size() <= 1) {
    const float value = values.empty() ? usual : values[0];
    return PerChannel{value, value, value};
  }
  if (std::ssize(values) == channels) {
    return PerChannel{values[0], values[1], values[2]};
  }
  return Invalid("the ", what, " has ", values.size(),
                 " values, but the channel count is ", channels);
}

// Calls `convert(level, channel)` for each element, with levels from 0 to 1.
// `samples` are the part of the resized picture that lies within the input.
template <class T, class Convert>
void Fill(const Tensor& samples, int white, const PictureFit& fit, bool bgr,
          const PictureInput& input, T* to, Convert convert) {
  const int64_t pixels = input.size.width * input.size.height;
  const int64_t pixel_stride = input.channels_last ? input.channels : 1;
  const int64_t channel_stride = input.channels_last ? 1 : pixels;
  const int64_t height = samples.dims()[0];
  const int64_t width = samples.dims()[1];
  for (int c = 0; c < input.channels; ++c) {
    T* plane = to + c * channel_stride;
    if (height * width < pixels) {
      const auto bar = static_cast<T>(convert(kBarLevel, c));
      for (int64_t i = 0; i < pixels; ++i) plane[i * pixel_stride] = bar;
    }
    const uint16_t* from =
        samples.data<uint16_t>() + (bgr ? input.channels - 1 - c : c);
    for (int64_t y = 0; y < height; ++y) {
      const int64_t first =
          (std::max<int64_t>(fit.top, 0) + y) * input.size.width +
          std::max<int64_t>(fit.left, 0);
      for (int64_t x = 0; x < width; ++x) {
        const float level =
            static_cast<float>(from[(y * width + x) * input.channels]) /
            static_cast<float>(white);
        plane[(first + x) * pixel_stride] = static_cast<T>(convert(level, c));
      }
    }
  }
}

template <class T>
float QuantizeTo(float real, const Quantization& quantization) {
  const float steps = std::nearbyint(real / quantization.scale) +
                      static_cast<float>(quantization.zero_point);
  return std::fmin(std::fmax(steps, std::numeric_limits<T>::min()),
                   std::numeric_limits<T>::max());
}

}  // namespace

absl::StatusOr<PictureInput> PictureInput::Of(
    const TensorDesc& input, PictureSize open_sides,
    std::optional<Quantization> quantization) {
  const bool is_quantized =
      quantization && (input.dtype == DType::kI8 || input.dtype == DType::kI16);
  if (!IsFloat(input.dtype) && input.dtype != DType::kU8 && !is_quantized) {
    return Invalid(
        "a picture needs a float type, u8, or quantized i8 or i16, not ",
        Name(input.dtype));
  }
  const Dims dims = input.shape.value_or(Dims(4, kOpenDim));
  const auto unfit = [&] {
    return Invalid(
        "a picture needs the shape [1,C,H,W] or [1,H,W,C] with 1 or 3 "
        "channels, not ",
        ToString(dims));
  };
  PictureInput found = {.dtype = input.dtype,
                        .batched = dims.size() == 4,
                        .quantization = quantization};
  if (found.batched ? !MayEqual(dims[0], 1) : dims.size() != 3) return unfit();

  const DimsView axes = DimsView(dims).last(3);
  found.channels_last = !IsChannelCount(axes[0]) && IsChannelCount(axes[2]);
  const int64_t channels = axes[found.channels_last ? 2 : 0];
  if (!IsOpen(channels) && !IsChannelCount(channels)) return unfit();
  found.channels = channels == 1 ? 1 : 3;

  const DimsView sides = axes.subspan(found.channels_last ? 0 : 1, 2);
  found.size = {IsOpen(sides[1]) ? open_sides.width : sides[1],
                IsOpen(sides[0]) ? open_sides.height : sides[0]};
  if (found.size.width < 1 || found.size.height < 1) {
    return Invalid("a picture of ", ToString(found.size), " has no pixels");
  }
  if (found.size.width > kMaxInputSide || found.size.height > kMaxInputSide) {
    return Invalid("a picture input must have sides of at most ", kMaxInputSide,
                   " pixels, not ", ToString(found.size));
  }
  return found;
}

Dims PictureInput::dims() const {
  Dims all = channels_last ? Dims{size.height, size.width, channels}
                           : Dims{channels, size.height, size.width};
  if (batched) all.insert(all.begin(), 1);
  return all;
}

PictureFit PictureInput::FitOf(PictureSize picture,
                               const Preprocessing& preprocessing) const {
  if (preprocessing.fit == Fit::kStretch) return {picture, size};
  if (preprocessing.fit == Fit::kLetterbox) {
    const PictureSize inner = SizeToFit(picture, size);
    return {picture, inner, (size.width - inner.width) / 2,
            (size.height - inner.height) / 2};
  }
  const auto uncropped = [&](int64_t side) {
    return static_cast<int64_t>(static_cast<double>(side) /
                                preprocessing.crop_fraction);
  };
  const PictureSize outer =
      SizeToCover(picture, {uncropped(size.width), uncropped(size.height)});
  return {picture, outer, -CropOffset(outer.width, size.width),
          -CropOffset(outer.height, size.height)};
}

absl::Status FillPictureInput(const PixelSource& picture,
                              const PictureInput& input,
                              const Preprocessing& preprocessing,
                              void* elements) {
  TARN_RETURN_IF_ERROR(preprocessing.Check());
  const bool takes_samples = !IsFloat(input.dtype) && !input.quantization;
  if (takes_samples &&
      (!preprocessing.mean.empty() || !preprocessing.deviation.empty())) {
    return Invalid("a mean and a deviation do not apply to u8 without a scale");
  }
  TARN_ASSIGN_OR_RETURN(const PerChannel mean,
                        Spread(preprocessing.mean, input.channels, 0, "mean"));
  TARN_ASSIGN_OR_RETURN(
      const PerChannel deviation,
      Spread(preprocessing.deviation, input.channels, 1, "deviation"));
  const PictureFit fit = input.FitOf(picture.size(), preprocessing);
  TARN_ASSIGN_OR_RETURN(
      const Tensor samples,
      ResizeAndCrop(picture, input.channels, fit.resized,
                    {std::min(fit.resized.width, input.size.width),
                     std::min(fit.resized.height, input.size.height)}));
  const auto normalized = [&](float level, int c) {
    return (level * preprocessing.white - mean[c]) / deviation[c];
  };
  VisitDType(input.dtype, [&]<class T>(T) {
    const auto fill = [&](auto convert) {
      Fill(samples, picture.white(), fit, preprocessing.bgr, input,
           static_cast<T*>(elements), convert);
    };
    if constexpr (IsFloat(kDTypeOf<T>)) {
      fill(normalized);
    } else if constexpr (IsInteger(kDTypeOf<T>) && sizeof(T) <= 2) {
      fill([&](float level, int c) {
        return !takes_samples && (preprocessing.normalizes() || sizeof(T) == 2)
                   ? QuantizeTo<T>(normalized(level, c), *input.quantization)
                   : std::round(level * 255) + std::numeric_limits<T>::min();
      });
    }
  });
  return absl::OkStatus();
}

}  // namespace tarn
