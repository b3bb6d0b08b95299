// The right factor of an integer product as its kernels keep it, and the
// product of some rows with that.

#ifndef TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "ops/matmul/panels.h"
#include "ops/quantization/product/output_stage.h"
#include "ops/quantization/product/spills.h"

namespace tarn {

// Matrices of one size: the groups of a convolution, or a MatMul's batch. Their
// panels come first, then the sums of all their columns, then any spills.
struct PackedBytes {
  PackedBytes(const Target& for_target, int64_t matrix_count,
              int64_t matrix_depth, int64_t columns);

  DType left() const { return simd::LeftType(how); }

  int64_t matrix_bytes() const { return panels.Bytes(depth); }
  int64_t bytes() const { return spills_offset() + spills.bytes(); }
  const int32_t* ColumnSums(const std::byte* packed, int64_t matrix = 0) const {
    return reinterpret_cast<const int32_t*>(packed + sums_offset()) +
           matrix * panels.columns;
  }

  // For a factor that is known only when running.
  void Pack(UnpackedMatrix source, int64_t matrix, std::byte* packed) const;

  // Having seen the weights, this may change to a faster micro-kernel. `format`
  // says how `matrix_at` finds each matrix in `source`.
  absl::StatusOr<Tensor> PackConstant(
      const Tensor& source, absl::string_view format, WeightCache& cache,
      absl::FunctionRef<UnpackedMatrix(int64_t)> matrix_at);

  // Whether the micro-kernel takes rows of this type without staging.
  bool ReadsInPlace(DType dtype) const {
    return dtype == left() && depth % panels.kernel->depth_group == 0;
  }

  // The distance between staged rows of the left factor, in its elements.
  int64_t staged_stride() const;

  // Rows of the left factor, in the type that the micro-kernel takes.
  struct Left {
    const std::byte* data;
    int64_t stride;
    int64_t rows;
    int32_t* row_sums;  // Room for them.
  };

  // Stores the columns of some panels of a matrix, whose first column is
  // `first_channel` of the output.
  void Multiply(const Left& a, const std::byte* packed, int64_t matrix,
                simd::IndexRange of_panels, int64_t first_channel,
                const OutputStage::Block& block) const;

  // The columns that those panels hold.
  simd::IndexRange ColumnsOf(simd::IndexRange of_panels) const {
    return {panels.Start(of_panels.begin),
            std::min(panels.columns, panels.Start(of_panels.end))};
  }

  int64_t sums_offset() const {
    return RoundUp(matrices * matrix_bytes(), kAlignment);
  }
  int64_t spills_offset() const {
    return RoundUp(
        sums_offset() + matrices * panels.columns * int64_t{sizeof(int32_t)},
        kAlignment);
  }

  Target target;
  simd::ByteMultiply how;
  Panels panels;
  int64_t matrices;
  int64_t depth;
  SpillTable spills = {};
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_
