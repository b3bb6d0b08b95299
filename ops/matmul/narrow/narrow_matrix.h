// A matrix of halves or of quantized blocks, packed as narrow as it is stored.
// ops/simd/narrow/narrow_panel.h has the layout.

#ifndef TARN_OPS_MATMUL_NARROW_NARROW_MATRIX_H_
#define TARN_OPS_MATMUL_NARROW_NARROW_MATRIX_H_

#include <algorithm>
#include <cstdint>

#include "engine/compiler/kernel_candidate.h"
#include "ops/matmul/narrow/stored_matrix.h"
#include "ops/simd/narrow/narrow_panel.h"

namespace tarn {

struct NarrowMatrix {
  static absl::Status CheckPackable(const MatrixFormat& format,
                                    const Operand& weights,
                                    absl::Span<const Operand> parameters);
  // f32 weights must have an ExactHalfType.
  static absl::StatusOr<NarrowMatrix> Pack(const MatrixFormat& format,
                                           const Operand& weights,
                                           absl::Span<const Operand> parameters,
                                           const Target& target,
                                           WeightCache& cache);

  int64_t panel_bytes() const { return width * layout.column_bytes(); }

  // `scales`, unless null, has a factor for each column of the matrix.
  simd::NarrowPanel Panel(int64_t index, const float* scales = nullptr) const {
    const int64_t first = index * width;
    return {layout, packed.data() + index * panel_bytes(),
            std::min(width, columns - first),
            scales == nullptr ? nullptr : scales + first};
  }

  simd::NarrowLayout layout;
  int64_t columns;
  int64_t lanes;
  int64_t width;  // Of every panel.
  Tensor packed = {};
};

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_NARROW_NARROW_MATRIX_H_
