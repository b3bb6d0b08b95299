// The micro-kernels of gemm.h for factors of bytes. A tile sums over the whole
// depth in i32, exactly, and leaves the output stage to sum_output.h.
//
// b is packed as signed bytes. The elements of a are what the instruction
// takes: unsigned bytes for VNNI, signed ones for sdot and smmla, and otherwise
// unsigned bytes in 16 bits, since x86's older product of bytes saturates.

#ifndef TARN_OPS_SIMD_QUANTIZATION_BYTE_TILES_H_
#define TARN_OPS_SIMD_QUANTIZATION_BYTE_TILES_H_

#include "engine/base/target.h"
#include "ops/simd/matmul/f32_tiles.h"
#include "ops/simd/matmul/gemm.h"

namespace tarn::simd {

constexpr int DepthGroup(DotProduct dot) {
  return dot == DotProduct::kNone ? 2 : dot == DotProduct::kSmmla ? 8 : 4;
}

// A group of a's elements takes the place of one float, so the tiles are those
// of f32. smmla holds two rows of a in a register.
constexpr TileShape ByteTileShape(Isa isa, DotProduct dot) {
  if (dot == DotProduct::kSmmla) return {Lanes(isa), 4, {8, 8, 8, 6}};
  return F32TileShape(isa);
}

// Only a machine that has `isa` and `dot` may call them. They take one tap, no
// table, and a depth of whole groups.
const TileLoops& ByteTileLoops(Isa isa, DotProduct dot);

}  // namespace tarn::simd

#endif  // TARN_OPS_SIMD_QUANTIZATION_BYTE_TILES_H_
