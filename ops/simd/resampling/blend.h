// Weighted sums of pixels: the two inner loops of every interpolation. A pixel
// is a run of `channels` floats, and a row is a sequence of pixels.

#ifndef TARN_OPS_SIMD_RESAMPLING_BLEND_H_
#define TARN_OPS_SIMD_RESAMPLING_BLEND_H_

#include <cstdint>

namespace tarn::simd {

// Output i is the sum over the taps t of weight[t * outputs + i] times input
// index[t * outputs + i]. Each tap's indices are monotonic. A single tap is a
// copy, bit for bit, whatever its weight.
struct Taps {
  int64_t count;
  int64_t inputs;
  int64_t outputs;
  const int32_t* index;
  const float* weight;
};

// Resamples one row, whose pixels lie the pitches apart.
void SampleRow(const Taps& taps, int64_t channels, const float* from,
               int64_t from_pitch, float* to, int64_t to_pitch);

// The weighted sum of `count` dense rows, at least one, of which `to` may be
// the first. Its pixels lie `to_pitch` apart.
void BlendRows(const float* const* rows, const float* weights, int64_t count,
               int64_t pixels, int64_t channels, float* to, int64_t to_pitch);

// The same for a dense row, stored past the caches, which saves reading what is
// about to be overwritten. Other threads see it after FinishStreaming.
void StreamBlendedRows(const float* const* rows, const float* weights,
                       int64_t count, int64_t length, float* to);
void FinishStreaming();

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_RESAMPLING_BLEND_H_
