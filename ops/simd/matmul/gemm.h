// The matrix product under every dense convolution and MatMul, as its loops see
// it. ops/matmul/panels.h has the driver.
//
// b is packed in panels: strips of a few vectors' width, each stored row after
// row. A tile of a few rows by one panel stays in registers while the rows of a
// are read in place. So a needs no packing, and a convolution needs no im2col
// buffer, only a table of pixel addresses.

#ifndef TARN_OPS_SIMD_MATMUL_GEMM_H_
#define TARN_OPS_SIMD_MATMUL_GEMM_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "ops/simd/matmul/output_rows.h"

namespace tarn::simd {

// Only the micro-kernel knows the types of a and b. Distances count elements.
struct Gemm {
  int64_t rows;

  // A row of a is `taps` runs of `depth` elements.
  int64_t depth;
  int64_t taps = 1;

  // With one tap, row i may start at a + i * a_stride...
  const void* a = nullptr;
  int64_t a_stride = 0;
  // ...else its run for a tap starts at table[tap * rows + i] + table_offset.
  const void* const* table = nullptr;
  int64_t table_offset = 0;
  // The entry that stands for zeros. A tile skips a tap that has no other.
  const void* padding = nullptr;
  // If set, element k of a run lies this far from its start, instead of k. Only
  // for f32.
  const int32_t* gather = nullptr;
  // Or it starts row_offsets[i] + run_offsets[tap] bytes past a, as it always
  // does for integers.
  const int32_t* row_offsets = nullptr;
  const int32_t* run_offsets = nullptr;

  const void* b;  // Aligned to a vector.
  OutputRows output;
};

// One pass of all the rows over a part of one panel.
struct TilePass {
  const Gemm* gemm;
  int64_t first_tap;
  int64_t end_tap;
  int64_t first_k;
  int64_t depth;
  const std::byte* b;
  int64_t last_lanes;  // Columns in the panel's last vector.

  // The sums start from the bias, or go on from the earlier passes' result. The
  // residual comes at the end of the last pass, as the model adds it.
  const void* bias;
  bool continues;
  const void* residual;
  void* output;
  bool clamps;
  const void* slopes;

  // In place of those, integer sums start from an offset for each column, and
  // go to `sums`, in aligned rows of the panel's width.
  const int32_t* offsets;
  int32_t* sums;

  // The weights of the next pass come from memory while this one computes.
  const std::byte* prefetch;
  int64_t prefetch_step;
  int64_t prefetch_distance;  // From b to those.
};

inline constexpr int kMaxTileVectors = 4;
inline constexpr int kMaxTileRows = 8;  // Each takes a pointer.

// Steps along the depth that a tile's loop takes at once, and may prefetch in.
inline constexpr int kDepthUnroll = 4;

// The sums that a micro-kernel holds in registers.
struct TileShape {
  int lanes;                              // Columns in a vector.
  int max_vectors;                        // Across the widest panel.
  std::array<int, kMaxTileVectors> rows;  // The most, by vectors - 1.
};

struct TileLoops {
  // Runs `count` tiles of one size, from `row` down.
  using Tiles = void (*)(TilePass& pass, int64_t row, int64_t count);

  // By (vectors - 1) * kMaxTileRows + rows - 1.
  std::array<Tiles, kMaxTileVectors * kMaxTileRows> tiles;

  // The output stage of floats, for activations other than a clamp or slopes.
  void (*finish)(const OutputRows& output, int64_t rows, int64_t columns);
};

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_MATMUL_GEMM_H_
