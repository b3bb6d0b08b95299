// XNNPACK's f32 sums, of which a global average is made.
//
// These are its micro-kernels, without the operator around them. That takes no
// pixel pitch, keeps state for each thread, needs /proc and /sys in order to
// start, and brings along the kernels of every other type.

#ifndef TARN_OPS_XNNPACK_SUMMER_H_
#define TARN_OPS_XNNPACK_SUMMER_H_

#include <cstdint>
#include <vector>

#include "engine/base/target.h"

namespace tarn::xnnpack {

// How far past a pixel's last channel XNNPACK may read.
inline constexpr int64_t kOverreadFloats = 3;

class Summer {
 public:
  // For pixels of `channels` adjacent floats, `pitch` floats apart. Only a
  // machine that has `isa` may use it.
  Summer(Isa isa, int64_t channels, int64_t pitch);

  // The most pixels whose sum stays within 1e-6.
  int64_t max_pixels() const;

  // Whether it reads past the last pixel.
  bool overreads() const { return pitch_ > 1 && channels_ % 4 != 0; }

  // Adds `count` pixels to `sums`, which has one for each channel.
  void Add(const float* pixels, int64_t count, float* sums) const;

  // Where a pixel is one float: adds each of `planes` neighbouring runs of
  // `count` pixels to a sum of its own.
  void AddPlanes(const float* pixels, int64_t count, int64_t planes,
                 float* sums) const;

 private:
  Isa isa_;
  int64_t channels_;
  int64_t pitch_;
  std::vector<float> zeros_;  // It takes pixels seven at a time.
};

}  // namespace tarn::xnnpack

#endif  // TARN_OPS_XNNPACK_SUMMER_H_
