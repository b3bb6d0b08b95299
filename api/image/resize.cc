#include "api/image/resize.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "engine/base/status.h"

namespace tarn {
namespace {

// An output pixel as a weighted sum of neighbouring input pixels along one
// axis.
struct Taps {
  int64_t end() const { return first + static_cast<int64_t>(weights.size()); }

  // `from` points at pixel `first`, and the next lies `stride` samples on.
  template <int kChannels>
  void Apply(const uint16_t* from, int64_t stride, uint16_t* to) const {
    double sums[kChannels] = {};
    for (const double weight : weights) {
      for (int c = 0; c < kChannels; ++c) sums[c] += weight * from[c];
      from += stride;
    }
    for (int c = 0; c < kChannels; ++c) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): no sum is negative.
      to[c] = static_cast<uint16_t>(sums[c] + 0.5);
    }
  }

  int64_t first = 0;
  std::vector<double> weights;
};

// Taps for the central `crop` pixels of an axis resized from `from` to `to`.
std::vector<Taps> CentralTaps(int64_t from, int64_t to, int64_t crop) {
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  // Widening the triangle when shrinking is what prevents aliasing.
  const double radius = std::max(scale, 1.0);
  const auto offset = static_cast<double>(CropOffset(to, crop));

  std::vector<Taps> axis(crop);
  for (int64_t i = 0; i < crop; ++i) {
    Taps& taps = axis[i];
    const double centre = (offset + static_cast<double>(i) + 0.5) * scale;
    taps.first = std::max<int64_t>(std::llround(centre - radius), 0);
    const int64_t end = std::min<int64_t>(std::llround(centre + radius), from);
    double total = 0;
    for (int64_t at = taps.first; at < end; ++at) {
      const double distance = std::abs(static_cast<double>(at) + 0.5 - centre);
      taps.weights.push_back(std::max(0.0, 1 - distance / radius));
      total += taps.weights.back();
    }
    for (double& weight : taps.weights) weight /= total;
  }
  return axis;
}

// In place: `samples` has room for three channels.
void ConvertChannels(int from, int to, int64_t pixels, uint16_t* samples) {
  if (from < to) {
    for (int64_t i = pixels - 1; i >= 0; --i) {
      std::fill_n(samples + 3 * i, 3, uint16_t{samples[i]});
    }
  } else if (from > to) {
    for (int64_t i = 0; i < pixels; ++i) {
      // 0.299, 0.587 and 0.114 in units of 2^-16.
      const uint16_t* rgb = samples + 3 * i;
      samples[i] =
          (19595U * rgb[0] + 38470U * rgb[1] + 7471U * rgb[2] + 32768U) >> 16;
    }
  }
}

// First along each input row that the crop needs, then down the columns.
template <int kChannels>
absl::StatusOr<Tensor> Resample(const PixelSource& source,
                                const std::vector<Taps>& rows,
                                const std::vector<Taps>& columns) {
  const int64_t top = rows.front().first;
  const int64_t left = columns.front().first;
  const int64_t span = columns.back().end() - left;
  const int64_t width = std::ssize(columns);
  TARN_ASSIGN_OR_RETURN(Tensor line, Tensor::Allocate(DType::kU16, {span, 3}));
  TARN_ASSIGN_OR_RETURN(Tensor narrowed,
                        Tensor::Allocate(DType::kU16, {rows.back().end() - top,
                                                       width, kChannels}));
  TARN_ASSIGN_OR_RETURN(
      Tensor result,
      Tensor::Allocate(DType::kU16, {std::ssize(rows), width, kChannels}));

  auto* const samples = line.mutable_data<uint16_t>();
  auto* to = narrowed.mutable_data<uint16_t>();
  for (int64_t y = top; y < rows.back().end(); ++y) {
    source.Read(y, left, span, samples);
    ConvertChannels(source.channels(), kChannels, span, samples);
    for (const Taps& taps : columns) {
      taps.Apply<kChannels>(samples + (taps.first - left) * kChannels,
                            kChannels, to);
      to += kChannels;
    }
  }

  const int64_t row_samples = width * kChannels;
  to = result.mutable_data<uint16_t>();
  for (const Taps& taps : rows) {
    const uint16_t* first_row =
        narrowed.data<uint16_t>() + (taps.first - top) * row_samples;
    for (int64_t i = 0; i < row_samples; i += kChannels) {
      taps.Apply<kChannels>(first_row + i, row_samples, to + i);
    }
    to += row_samples;
  }
  return result;
}

}  // namespace

PictureSize SizeToCover(PictureSize size, PictureSize target) {
  if (size.width * target.height >= size.height * target.width) {
    return {size.width * target.height / size.height, target.height};
  }
  return {target.width, size.height * target.width / size.width};
}

PictureSize SizeToFit(PictureSize size, PictureSize target) {
  const auto ratio = [](int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  };
  const double scale = std::min(ratio(target.width, size.width),
                                ratio(target.height, size.height));
  const auto scaled = [&](int64_t side) {
    return std::max<int64_t>(std::llrint(static_cast<double>(side) * scale), 1);
  };
  return {scaled(size.width), scaled(size.height)};
}

// An odd margin rounds to the even offset.
int64_t CropOffset(int64_t side, int64_t crop) {
  return std::llrint(static_cast<double>(side - crop) / 2);
}

absl::StatusOr<Tensor> ResizeAndCrop(const PixelSource& source, int channels,
                                     PictureSize resized, PictureSize crop) {
  const std::vector<Taps> rows =
      CentralTaps(source.size().height, resized.height, crop.height);
  const std::vector<Taps> columns =
      CentralTaps(source.size().width, resized.width, crop.width);
  return channels == 1 ? Resample<1>(source, rows, columns)
                       : Resample<3>(source, rows, columns);
}

}  // namespace tarn
