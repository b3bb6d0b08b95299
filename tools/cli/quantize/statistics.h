// What calibration remembers of a tensor, in memory that does not grow with the
// number of samples, and the range of bytes that follows from it.

#ifndef TARN_TOOLS_CLI_QUANTIZE_STATISTICS_H_
#define TARN_TOOLS_CLI_QUANTIZE_STATISTICS_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// By default, the whole line.
struct ValueRange {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

// The extremes of an f32 tensor, and the mean and largest magnitude of each
// channel.
class TensorStatistics {
 public:
  // A negative axis counts from the end. Without one, all is one channel.
  explicit TensorStatistics(std::optional<int> channel_axis)
      : channel_axis_(channel_axis) {}

  void Add(const Tensor& tensor);

  bool is_finite() const;

  // It includes zero.
  ValueRange range() const { return range_; }

  // Both are empty until an element has been added.
  std::vector<float> ChannelMeans() const;
  const std::vector<float>& ChannelMagnitudes() const { return magnitudes_; }

 private:
  std::optional<int> channel_axis_;
  ValueRange range_ = {0, 0};
  std::vector<double> sums_;
  std::vector<float> magnitudes_;
  int64_t count_ = 0;  // In each channel.
};

struct ValueCount {
  double value;
  double count;
};

// Leaves out zeros, which bytes hold exactly under any range.
class Histogram {
 public:
  // Values outside `range`, which is finite, count as its ends.
  explicit Histogram(ValueRange range);

  void Add(const Tensor& tensor);

  // Appends the bins that are not empty, with values clamped to `within`.
  void AppendTo(std::vector<ValueCount>& values, ValueRange within) const;

 private:
  ValueRange range_;
  std::vector<int64_t> counts_;
};

// real = (byte - zero_point) * scale, for u8.
struct ByteScale {
  float scale = 1;
  int zero_point = 0;
};

// Weighs the squared error of rounding against that of clipping.
ByteScale ChooseByteScale(absl::Span<const ValueCount> values);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_STATISTICS_H_
