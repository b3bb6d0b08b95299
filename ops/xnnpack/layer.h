// XNNPACK's convolution, depthwise convolution and fully connected layer in
// f32, on channels-last pixels.
//
// An XNNPACK operator holds both its packed weights and the addresses of its
// current run, and this version can share neither with another operator. So
// there is one operator for all callers, who take turns: the weights exist
// once, and sessions overlap as long as they are in different layers.

#ifndef TARN_OPS_XNNPACK_LAYER_H_
#define TARN_OPS_XNNPACK_LAYER_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "ops/window/window.h"

struct pthreadpool;
struct xnn_operator;

namespace tarn::xnnpack {

// How far past the last element of its input XNNPACK may read.
inline constexpr int64_t kOverreadBytes = 16;

// Every result is clamped, if only to the infinities. Arm's minimum and maximum
// keep a NaN, and x86's replace it with a bound.
#ifdef __aarch64__
inline constexpr bool kClampKeepsNan = true;
#else
inline constexpr bool kClampKeepsNan = false;
#endif

// With the default axes, it is a fully connected layer on `batch` rows.
struct LayerShape {
  int64_t taps() const { return y.window * x.window; }

  // Says why XNNPACK cannot take it, if so.
  absl::Status Check() const;

  // Whether XNNPACK has a kernel that fills its vectors. Narrow groups are
  // otherwise multiplied one by one, with most lanes idle.
  bool IsEfficient() const;

  // An estimate of what a Layer holds: weights and a table of pixel addresses.
  double HeldBytes() const;

  int64_t batch;
  int64_t groups = 1;
  int64_t group_inputs;
  int64_t group_outputs;
  WindowAxis y = {};
  WindowAxis x = {};
};

struct LayerOptions {
  // Floats from one pixel to the next.
  int64_t input_pitch;
  int64_t output_pitch;
  // [output channel][y][x][input channel of the group]. Create copies both.
  const float* weights;
  const float* bias = nullptr;
  float low = -std::numeric_limits<float>::infinity();  // Below `high`.
  float high = std::numeric_limits<float>::infinity();
};

class Layer {
 public:
  static absl::StatusOr<std::unique_ptr<Layer>> Create(
      const LayerShape& shape, const LayerOptions& options);

  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  ~Layer();

  // Thread-safe, and allocates nothing. `threads` may be null.
  absl::Status Run(const float* input, float* output, pthreadpool* threads);

 private:
  explicit Layer(const LayerShape& shape) : shape_(shape) {}

  absl::Status PointAt(const float* input, float* output, pthreadpool* threads);

  const LayerShape shape_;
  std::mutex turn_;
  xnn_operator* operator_ = nullptr;
};

}  // namespace tarn::xnnpack

#endif  // TARN_OPS_XNNPACK_LAYER_H_
