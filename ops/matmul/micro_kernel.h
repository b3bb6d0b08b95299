// A product is one driver (panels.h) and many micro-kernels. A micro-kernel is
// all that depends on the factors' types and on the instruction set.

#ifndef TARN_OPS_MATMUL_MICRO_KERNEL_H_
#define TARN_OPS_MATMUL_MICRO_KERNEL_H_

#include <cstdint>

#include "engine/base/target.h"
#include "engine/tensor/dtype.h"
#include "ops/simd/matmul/gemm.h"

namespace tarn {

// A matrix with `taps` times `depth` rows, wherever its elements lie.
struct UnpackedMatrix {
  const void* data;
  int64_t depth;
  int64_t depth_stride;
  int64_t column_stride;
  int64_t taps = 1;
  int64_t tap_stride = 0;
  const float* column_scales = nullptr;

  // So many neighbouring taps make one run of a; see simd::Gemm.
  int64_t taps_per_run = 1;

  // Bytes are packed as signed ones, and each packed column's sum goes here.
  bool is_unsigned = false;
  int32_t* column_sums = nullptr;
};

// The columns of a matrix that go into one panel.
struct PanelColumns {
  int64_t first;
  int64_t count;
  int64_t width;  // Whole vectors. Zeros fill those past `count`.
};

struct MicroKernel {
  // Passes start at multiples of this, so that all but the last fill the loop.
  int64_t depth_granule() const {
    return simd::kDepthUnroll * depth_group * (left_bytes == 2 ? 2 : 1);
  }

  Isa isa;
  simd::TileShape tile;

  // Terms that one instruction sums. They lie side by side in a panel, and
  // zeros pad each run to a multiple of them.
  int depth_group;
  int left_bytes;   // Of an element of a.
  int right_bytes;  // Of a packed element of b.

  double multiply_adds_per_cycle;

  // Runs on any machine.
  void (*pack)(Isa isa, const UnpackedMatrix& matrix,
               const PanelColumns& columns, void* panel);

  const simd::TileLoops* loops;

  // For weights that are packed narrower than the loops take them. A panel then
  // starts with an f32 scale for each column, and this makes the floats of some
  // of its rows, for one pass.
  void (*widen)(const void* rows, int64_t count, int64_t width,
                const float* scales, float* to) = nullptr;

  // The most terms that may be summed in a row, where more would drift.
  int64_t longest_sum = INT64_MAX;

  // Ends the names of packed forms, where the operands' types do not tell them
  // from another kernel's.
  const char* form_suffix = "";

  // A product takes as long as if its columns were a multiple of this, where
  // that is not a vector's width.
  int column_granule = 0;

  // A kernel for the same types that is faster for so few columns, and runs of
  // this depth; or null.
  const MicroKernel* (*narrower)(int64_t columns, int64_t depth) = nullptr;
};

// The fastest that the target has for f32 times `weights`, which are f32, or i8
// with column scales.
const MicroKernel& F32MicroKernel(const Target& target,
                                  DType weights = DType::kF32);

// Takes f32 for both factors, and rounds them to bf16. It gathers nothing.
const MicroKernel& Bf16MicroKernel();

// For a target that has f16 arithmetic. It packs f32 weights, rounding them.
const MicroKernel& F16MicroKernel();

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_MICRO_KERNEL_H_
