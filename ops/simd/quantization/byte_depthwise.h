// Depthwise convolution of channels-last bytes, on the instructions that sum
// several products in one lane.
//
// For a few vectors of channels, each input row is staged once into a ring, as
// words: each holds a pixel and, in its higher bits, the taps to its left. One
// dot product then takes up to four taps of a filter's row.

#ifndef TARN_OPS_SIMD_QUANTIZATION_BYTE_DEPTHWISE_H_
#define TARN_OPS_SIMD_QUANTIZATION_BYTE_DEPTHWISE_H_

#include <cstddef>
#include <cstdint>

#include "engine/base/target.h"
#include "ops/simd/convolution/image.h"
#include "ops/simd/quantization/sum_output.h"
#include "ops/window/window.h"

namespace tarn::simd {

// The most vectors of channels that are staged together.
inline constexpr int kDepthwiseVectors = 4;

// The taps in a word. Bytes are as in byte_tiles.h, and wider ones unsigned.
constexpr int DepthwiseGroup(Isa isa, DotProduct dot) {
  return dot != DotProduct::kNone ? 4 : isa == Isa::kNeon ? 1 : 2;
}

// A rectangle of outputs, in some channels.
struct ByteDepthwise {
  bool has_dot_product;
  WindowAxis z;
  WindowAxis y;
  WindowAxis x;
  Image input;
  uint8_t flip;     // XORed into each byte of the input,
  uint8_t padding;  // and into this one.

  // A step is one dot product: for each row of the filter, its last taps, then
  // those before them, and so on.
  int64_t steps_per_row;
  const int32_t* weights;  // [channels / lanes][steps][lanes], aligned.
  const int32_t* offsets;  // What each channel's sums start from.

  int64_t plane;
  IndexRange rows;
  IndexRange columns;
  IndexRange channels;  // From a multiple of the lanes on.
  SumOutput output;     // Its rows are pixels, from the rectangle's first on.

  // Aligned room for y.span() times z.window rows, of x.Extent(columns) pixels
  // of the most vectors; and for a pointer for each step.
  std::byte* ring;
  const std::byte** sources;
};

void ConvolveDepthwise(const ByteDepthwise& job);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_QUANTIZATION_BYTE_DEPTHWISE_H_
