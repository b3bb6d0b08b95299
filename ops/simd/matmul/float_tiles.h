// The micro-kernels of gemm.h for factors of f32, f16 and bf16.

#ifndef TARN_OPS_SIMD_MATMUL_FLOAT_TILES_H_
#define TARN_OPS_SIMD_MATMUL_FLOAT_TILES_H_

#include <cstdint>

#include "engine/base/target.h"
#include "ops/simd/dispatch.h"
#include "ops/simd/matmul/gemm.h"

namespace tarn::simd {

// A tile's sums, a row of its panel and one element of a fill the registers.
// NEON multiplies by any lane of a register, so there each row of a has one.
constexpr TileShape F32TileShape(Isa isa) {
  if (isa == Isa::kNeon) return {Lanes(isa), 4, {8, 8, 6, 5}};
  if (VectorRegisters(isa) == 32) return {Lanes(isa), 4, {8, 8, 8, 6}};
  return {Lanes(isa), 2, {8, 6}};
}

// With eight rows of two vectors, GCC runs out of the registers that hold a.
inline constexpr TileShape kF16TileShape = {kHalfLanes, 4, {8, 7, 6, 5}};

// AVX-512's for narrow panels, whose rows are interleaved in twos. Beyond one
// vector, the last must be at most half full.
inline constexpr TileShape kPairedTileShape = {
    Lanes(Isa::kAvx512), 3, {8, 8, 5}};
const TileLoops& PairedTileLoops();

// Only a machine that has `isa`, or that runs f16, may call them.
const TileLoops& F32TileLoops(Isa isa);
const TileLoops& F16TileLoops();

// AVX-512's, in the tiles of f32. They round a, which is f32, as they go. If
// the processor lacks the instructions, they are imitated.
const TileLoops& Bf16TileLoops();

// Rounds an even number of a panel's rows to bf16, and interleaves each two.
void PairUpBf16(const float* rows, int64_t count, int64_t width, void* to);

// Zeroes a panel's columns from `filled` on, and multiplies the others by
// `scales` unless that is null.
void FinishF32Panel(Isa isa, float* panel, int64_t rows, int64_t width,
                    int64_t filled, const float* scales);

// The floats of `count` rows of a panel of i8, times the scale of each column.
void WidenI8Panel(const void* rows, int64_t count, int64_t width,
                  const float* scales, float* to);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_MATMUL_FLOAT_TILES_H_
