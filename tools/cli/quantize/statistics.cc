#include "tools/cli/quantize/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tarn {
namespace {

constexpr int kBins = 2048;
constexpr int kLargestByte = 255;

// Kernels flush denormals, and multiply one scale by another.
constexpr double kSmallestByteScale = 1e-18;

// Each end of a range is tried at this many steps of this ratio from the
// extreme.
constexpr int kShrinkSteps = 150;
constexpr double kShrinkRatio = 0.98;

double SquaredError(absl::Span<const ValueCount> values, ValueRange range) {
  const double step = (range.high - range.low) / kLargestByte;
  double error = 0;
  for (const auto& [value, count] : values) {
    const double clipped = value - std::clamp(value, range.low, range.high);
    error += count * (step * step / 12 + clipped * clipped);
  }
  return error;
}

// The finest scale that reaches both ends. Were the zero point just rounded,
// one end would fall short, and all that lies past it would be off by the same
// amount.
ByteScale Covering(ValueRange range) {
  ByteScale best{std::numeric_limits<float>::infinity(), 0};
  for (int zero_point = 0; zero_point <= kLargestByte; ++zero_point) {
    const int above = kLargestByte - zero_point;
    if ((range.low < 0 && zero_point == 0) || (range.high > 0 && above == 0))
      continue;
    const auto scale = static_cast<float>(
        std::max({-range.low / std::max(zero_point, 1),
                  range.high / std::max(above, 1), kSmallestByteScale}));
    if (scale < best.scale) best = {scale, zero_point};
  }
  return best;
}

}  // namespace

void TensorStatistics::Add(const Tensor& tensor) {
  if (tensor.size() == 0) return;
  int64_t run = tensor.size();  // Neighbours in one channel.
  if (channel_axis_) {
    const int axis = *channel_axis_ + (*channel_axis_ < 0 ? tensor.rank() : 0);
    sums_.resize(tensor.dims()[axis]);
    run = ElementCount(DimsView(tensor.dims()).subspan(axis + 1));
  } else {
    sums_.resize(1);
  }
  magnitudes_.resize(sums_.size());
  const auto* next = tensor.data<float>();
  for (const float* end = next + tensor.size(); next < end;) {
    for (size_t channel = 0; channel < sums_.size(); ++channel, next += run) {
      float low = 0;
      float high = 0;
      double sum = 0;
      for (const float x : absl::MakeConstSpan(next, run)) {
        low = std::min(low, x);
        high = std::max(high, x);
        sum += x;
      }
      sums_[channel] += sum;
      magnitudes_[channel] = std::max({magnitudes_[channel], -low, high});
      range_ = {std::min<double>(range_.low, low),
                std::max<double>(range_.high, high)};
    }
  }
  count_ += tensor.size() / std::ssize(sums_);
}

// A NaN or an infinity stays in a sum, and no sum of floats overflows a double.
bool TensorStatistics::is_finite() const {
  return std::ranges::all_of(sums_,
                             [](double sum) { return std::isfinite(sum); });
}

std::vector<float> TensorStatistics::ChannelMeans() const {
  std::vector<float> means;
  means.reserve(sums_.size());
  for (const double sum : sums_) {
    means.push_back(static_cast<float>(sum / static_cast<double>(count_)));
  }
  return means;
}

Histogram::Histogram(ValueRange range) : range_(range), counts_(kBins) {}

void Histogram::Add(const Tensor& tensor) {
  if (range_.low == range_.high) return;
  const double low = range_.low;
  const double bins_per_unit = kBins / (range_.high - low);
  for (const float x :
       absl::MakeConstSpan(tensor.data<float>(), tensor.size())) {
    // In this order, a NaN lands in the first bin.
    const double bin =
        std::min(kBins - 1.0, std::max(0.0, (x - low) * bins_per_unit));
    counts_[static_cast<int>(bin)] += x != 0 ? 1 : 0;
  }
}

void Histogram::AppendTo(std::vector<ValueCount>& values,
                         ValueRange within) const {
  for (int bin = 0; bin < kBins; ++bin) {
    if (counts_[bin] == 0) continue;
    const double middle =
        std::lerp(range_.low, range_.high, (bin + 0.5) / kBins);
    values.push_back({std::min(std::max(middle, within.low), within.high),
                      static_cast<double>(counts_[bin])});
  }
}

ByteScale ChooseByteScale(absl::Span<const ValueCount> values) {
  ValueRange extremes{0, 0};
  for (const auto& [value, count] : values) {
    extremes = {std::min(extremes.low, value), std::max(extremes.high, value)};
  }
  if (extremes.low == extremes.high) return {};

  // The ends hardly affect each other, so they are found in turn. The error is
  // convex in each.
  ValueRange best = extremes;
  double least = SquaredError(values, best);
  for (const auto end : {&ValueRange::high, &ValueRange::low}) {
    for (int step = 0; step < kShrinkSteps; ++step) {
      ValueRange narrower = best;
      narrower.*end *= kShrinkRatio;
      const double error = SquaredError(values, narrower);
      if (error >= least) break;
      best = narrower;
      least = error;
    }
  }
  return Covering(best);
}

}  // namespace tarn
