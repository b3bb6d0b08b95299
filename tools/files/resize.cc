#include "tools/files/resize.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace tarn {
namespace {

// An output pixel as a weighted sum of neighbouring input pixels along one
// axis.
struct Taps {
  int64_t end() const { return first + static_cast<int64_t>(weights.size()); }

  // `samples` points at pixel `first`.
  uint16_t Apply(const uint16_t* samples, int64_t stride) const {
    double sum = 0;
    for (size_t i = 0; i < weights.size(); ++i)
      sum += weights[i] * samples[i * stride];
    return static_cast<uint16_t>(std::lround(sum));
  }

  int64_t first = 0;
  std::vector<double> weights;
};

// Taps for the central `crop` pixels of an axis resized from `from` to `to`.
std::vector<Taps> CentralTaps(int64_t from, int64_t to, int64_t crop) {
  const double scale = static_cast<double>(from) / to;
  // Widening the triangle when shrinking is what prevents aliasing.
  const double radius = std::max(scale, 1.0);
  // An odd margin rounds to the even offset.
  const double offset = std::nearbyint((to - crop) / 2.0);

  std::vector<Taps> axis(crop);
  for (int64_t i = 0; i < crop; ++i) {
    Taps& taps = axis[i];
    const double centre = (offset + i + 0.5) * scale;
    taps.first = std::max<int64_t>(std::llround(centre - radius), 0);
    const int64_t end = std::min<int64_t>(std::llround(centre + radius), from);
    double total = 0;
    for (int64_t at = taps.first; at < end; ++at) {
      taps.weights.push_back(
          std::max(0.0, 1 - std::abs(at + 0.5 - centre) / radius));
      total += taps.weights.back();
    }
    for (double& weight : taps.weights) weight /= total;
  }
  return axis;
}

}  // namespace

PictureSize SizeToCover(PictureSize size, PictureSize target) {
  if (size.width * target.height >= size.height * target.width) {
    return {size.width * target.height / size.height, target.height};
  }
  return {target.width, size.height * target.width / size.width};
}

Picture ResizeAndCrop(const Picture& picture, PictureSize resized,
                      PictureSize crop) {
  const std::vector<Taps> columns =
      CentralTaps(picture.size.width, resized.width, crop.width);
  const std::vector<Taps> rows =
      CentralTaps(picture.size.height, resized.height, crop.height);
  const int channels = picture.channels;
  const int64_t row_samples = crop.width * channels;

  // First along each input row that the crop needs, then down the columns.
  const int64_t top = rows.front().first;
  std::vector<uint16_t> narrowed;
  narrowed.reserve((rows.back().end() - top) * row_samples);
  for (int64_t y = top; y < rows.back().end(); ++y) {
    for (const Taps& taps : columns) {
      for (int c = 0; c < channels; ++c)
        narrowed.push_back(
            taps.Apply(picture.Pixel(y, taps.first) + c, channels));
    }
  }

  Picture result{.size = crop,
                 .channels = channels,
                 .white = picture.white,
                 .changes = picture.changes};
  result.samples.reserve(crop.height * row_samples);
  for (const Taps& taps : rows) {
    const uint16_t* first_row = &narrowed[(taps.first - top) * row_samples];
    for (int64_t i = 0; i < row_samples; ++i)
      result.samples.push_back(taps.Apply(first_row + i, row_samples));
  }
  return result;
}

}  // namespace tarn
