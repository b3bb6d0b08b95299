#include "tools/cli/quantize/weights.h"

#include <algorithm>
#include <cmath>

#include "engine/base/status.h"

namespace tarn {
namespace {

// -128 is left out, so that a row and its negative round alike.
constexpr double kLargestLevel = 127;

// Kernels flush denormals, and multiply one scale by another.
constexpr double kSmallestWeightScale = 1e-18;

// Smoothing costs a pass over the input, so it is for those whose largest
// channel is this many times the usual one.
constexpr float kOutlyingRatio = 4;

// Rounds the weights of one window, in units of their scale. Neighbouring
// pixels are alike, so most of the damage comes from the sum of the rounding
// errors. The weights nearest to a tie round the other way, until that sum is
// at most half a unit.
void RoundWindow(absl::Span<const double> exact, absl::Span<double> levels) {
  double lost = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    levels[i] = std::rint(exact[i]);
    lost += exact[i] - levels[i];
  }
  const double direction = std::copysign(1, lost);
  const auto shortfall = [&](size_t i) {
    return (exact[i] - levels[i]) * direction;
  };
  for (; lost * direction > 0.5; lost -= direction) {
    size_t nearest = 0;
    for (size_t i = 1; i < exact.size(); ++i) {
      if (shortfall(i) > shortfall(nearest)) nearest = i;
    }
    levels[nearest] += direction;
  }
}

}  // namespace

absl::StatusOr<Int8Weights> RoundWeights(
    const WeightMatrix& weights, absl::Span<const float> means,
    absl::Span<const float> input_factors) {
  Int8Weights result{
      .bias = weights.bias,
      .input_factors = {input_factors.begin(), input_factors.end()}};
  TARN_ASSIGN_OR_RETURN(result.values,
                        Tensor::Allocate(DType::kI8, weights.tensor.dims()));
  const int64_t rows = weights.rows();
  const int64_t columns = weights.columns();
  const int64_t taps = weights.taps;
  if (!means.empty()) result.bias.resize(rows);

  const int64_t stride = weights.is_transposed ? rows : 1;
  std::vector<double> exact(columns);
  std::vector<double> levels(taps);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t first = weights.is_transposed ? row : row * columns;
    const float* from = weights.tensor.data<float>() + first;
    int8_t* to = result.values.mutable_data<int8_t>() + first;

    const int64_t first_channel = weights.FirstInputChannel(row);
    const double factor = weights.scale.empty() ? 1 : weights.scale[row];
    double largest = 0;
    for (int64_t i = 0; i < columns; ++i) {
      exact[i] = from[i * stride] * factor;
      if (!input_factors.empty())
        exact[i] /= input_factors[first_channel + i / taps];
      largest = std::max(largest, std::abs(exact[i]));
    }
    const auto scale = static_cast<float>(
        std::max(largest / kLargestLevel, kSmallestWeightScale));
    result.scales.push_back(scale);
    for (double& x : exact)
      x = std::clamp(x / scale, -kLargestLevel, kLargestLevel);

    double lost = 0;
    int64_t channel = first_channel;
    for (int64_t start = 0; start < columns; start += taps, ++channel) {
      RoundWindow(absl::MakeConstSpan(&exact[start], taps),
                  absl::MakeSpan(levels));
      double mean = means.empty() ? 0 : means[channel];
      if (!input_factors.empty()) mean *= input_factors[channel];
      for (int64_t i = 0; i < taps; ++i) {
        to[(start + i) * stride] = static_cast<int8_t>(levels[i]);
        lost += (exact[start + i] - levels[i]) * mean;
      }
    }
    if (!means.empty()) result.bias[row] += static_cast<float>(lost * scale);
  }
  return result;
}

std::vector<float> SmoothingFactors(absl::Span<const float> magnitudes) {
  std::vector<float> sorted(magnitudes.begin(), magnitudes.end());
  std::erase(sorted, 0.0F);
  std::ranges::sort(sorted);
  if (sorted.empty()) return {};
  const float usual = sorted[sorted.size() / 2];
  if (sorted.back() < kOutlyingRatio * usual) return {};
  // The square root shares the excess evenly between the input and the weights.
  std::vector<float> factors;
  factors.reserve(magnitudes.size());
  for (const float magnitude : magnitudes) {
    factors.push_back(std::sqrt(usual) / std::sqrt(std::max(magnitude, usual)));
  }
  return factors;
}

}  // namespace tarn
