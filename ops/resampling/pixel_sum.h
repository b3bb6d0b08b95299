// A weighted sum of whole pixels of an [N,C,...] image in any layout: the step
// from one sampled point to all its channels.

#ifndef TARN_OPS_RESAMPLING_PIXEL_SUM_H_
#define TARN_OPS_RESAMPLING_PIXEL_SUM_H_

#include <cstdint>

#include "engine/tensor/tensor.h"
#include "ops/simd/resampling/blend.h"

namespace tarn {

class PixelSum {
 public:
  // `to` is channel 0 of a pixel of `y`.
  PixelSum(const TensorView& x, const TensorView& y, float* to)
      : channels_(x.dims[1]),
        from_step_(x.strides[1]),
        to_step_(y.strides[1]),
        to_(to) {}

  // `pixel` is channel 0 of a pixel of `x`.
  void Add(const float* pixel, float weight) {
    if (count_ == kBatch) Flush();
    pixels_[count_] = pixel;
    weights_[count_++] = weight;
  }

  // Stores the sum so far, which is 0 if there is no term.
  void Flush() {
    if (from_step_ == 1 && to_step_ == 1 && count_ > 0) {
      simd::BlendRows(pixels_, weights_, count_, 1, channels_, to_, channels_);
    } else {
      for (int64_t c = 0; c < channels_; ++c) {
        float sum = carries_ ? to_[c * to_step_] : 0;
        for (int i = carries_ ? 1 : 0; i < count_; ++i) {
          sum += weights_[i] * pixels_[i][c * from_step_];
        }
        to_[c * to_step_] = sum;
      }
    }
    pixels_[0] = to_;
    weights_[0] = 1;
    count_ = 1;
    carries_ = true;
  }

 private:
  static constexpr int kBatch = 32;

  int64_t channels_;
  int64_t from_step_;
  int64_t to_step_;
  float* to_;
  int count_ = 0;
  bool carries_ = false;  // Whether the first term is the sum so far.
  const float* pixels_[kBatch];
  float weights_[kBatch];
};

}  // namespace tarn

#endif  // TARN_OPS_RESAMPLING_PIXEL_SUM_H_
