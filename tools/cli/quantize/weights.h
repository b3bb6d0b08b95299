// Rounds a layer's weights to i8, with a scale for each output channel and zero
// points of 0.

#ifndef TARN_TOOLS_CLI_QUANTIZE_WEIGHTS_H_
#define TARN_TOOLS_CLI_QUANTIZE_WEIGHTS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/tensor/tensor.h"

namespace tarn {

// A layer's f32 weights, seen as a matrix with a row for each output channel.
struct WeightMatrix {
  int64_t rows() const { return tensor.dims()[is_transposed ? 1 : 0]; }
  int64_t columns() const { return tensor.size() / rows(); }

  // The first of the input channels that a row multiplies, each by `taps`
  // weights.
  int64_t FirstInputChannel(int64_t row) const {
    return row / (rows() / groups) * (columns() / taps);
  }

  Tensor tensor;               // Aligned, and not empty.
  bool is_transposed = false;  // Whether `tensor` is [columns, rows].
  int64_t groups = 1;
  int64_t taps = 1;  // The size of a convolution's window.
  // The layer's epilogue, by row. Either may be empty.
  std::vector<float> scale = {};
  std::vector<float> bias = {};
};

struct Int8Weights {
  Tensor values;  // Laid out as the floats were.
  std::vector<float> scales;
  std::vector<float> bias;  // May be empty.
  // By channel, what the input must first be multiplied by. May be empty.
  std::vector<float> input_factors;
};

// The epilogue's scale goes into the weights, and so does the inverse of any
// `input_factors`. Given the `means` of the input's channels, the bias makes up
// for what rounding does to the mean of the output.
absl::StatusOr<Int8Weights> RoundWeights(const WeightMatrix& weights,
                                         absl::Span<const float> means,
                                         absl::Span<const float> input_factors);

// SmoothQuant: factors that shrink an input's outlying channels, so that these
// do not leave the others just a few levels. Empty if no channel lies far out.
std::vector<float> SmoothingFactors(absl::Span<const float> magnitudes);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_WEIGHTS_H_
