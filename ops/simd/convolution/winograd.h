// The three transforms of Winograd's F(m x m, 3 x 3), for m of 2 and 4. They
// turn a 3x3 convolution into one matrix product for each of the (m + 2)^2
// positions in a tile: 4 or 2.25 multiplications per output instead of 9.

#ifndef TARN_OPS_SIMD_CONVOLUTION_WINOGRAD_H_
#define TARN_OPS_SIMD_CONVOLUTION_WINOGRAD_H_

#include <algorithm>
#include <cstdint>

#include "engine/base/target.h"
#include "ops/simd/convolution/image.h"
#include "ops/simd/matmul/output_rows.h"
#include "ops/window/window.h"

namespace tarn::simd {

// The tiles that cover a rectangle of outputs, row by row. With a dilation of
// d, a tile's pixels lie d apart, and d tiles interleave along each axis.
struct WinogradTiles {
  // Along an axis with so many outputs.
  static constexpr int64_t Count(int64_t outputs, int m, int64_t dilation) {
    const int64_t block = m * dilation;
    return outputs / block * dilation + std::min(outputs % block, dilation);
  }

  // The start of the tile that follows the one at this row, or this column.
  // Both count from the rectangle's corner.
  int64_t After(int64_t at) const {
    return x.dilation == 1              ? at + m
           : (at + 1) % x.dilation != 0 ? at + 1
                                        : at + 1 + (m - 1) * x.dilation;
  }

  int m;
  WindowAxis y;  // With the same dilation as x.
  WindowAxis x;
  IndexRange rows;
  IndexRange columns;
};

// [position][tile][channel], with rows of whole, aligned vectors.
struct WinogradDomain {
  void* data;
  int64_t position_stride;
  int64_t tile_stride;
};

// From [9][count] to a row for each position, in whole, aligned vectors of
// `isa`.
void TransformFilters(Isa isa, int m, const float* filters, int64_t count,
                      float* to, int64_t to_stride);

// For tensors of one type.
struct WinogradLoops {
  // `zeros` holds one pixel, which has at least 8 channels.
  void (*transform_input)(const WinogradTiles& tiles, const Image& input,
                          int64_t channels, const void* zeros,
                          const WinogradDomain& to);

  // For the channels of one panel. `output` starts at the rectangle's first
  // pixel, and its image rows are `x.output` pixels apart.
  void (*transform_output)(const WinogradTiles& tiles,
                           const WinogradDomain& from, int64_t channels,
                           const OutputRows& output);
};

// Only a machine that has `isa`, or that runs f16, may call them.
const WinogradLoops& F32WinogradLoops(Isa isa);
const WinogradLoops& F16WinogradLoops();

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_CONVOLUTION_WINOGRAD_H_
