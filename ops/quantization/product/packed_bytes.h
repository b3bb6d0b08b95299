// The right factor of an integer product as its kernels keep it, and the
// product of some rows with that.

#ifndef TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "ops/matmul/panels.h"
#include "ops/quantization/product/output_stage.h"

namespace tarn {

// Matrices of one size: the groups of a convolution, or a MatMul's batch. Their
// panels come first, and then the sums of all their columns.
struct PackedBytes {
  PackedBytes(const Target& target, int64_t matrix_count, int64_t matrix_depth,
              int64_t columns);

  int64_t matrix_bytes() const { return panels.Bytes(depth); }
  int64_t panel_bytes() const {
    return RoundUp(matrices * matrix_bytes(), kAlignment);
  }
  int64_t bytes() const {
    return panel_bytes() + matrices * panels.columns * int64_t{sizeof(int32_t)};
  }
  const int32_t* ColumnSums(const std::byte* packed, int64_t matrix = 0) const {
    return reinterpret_cast<const int32_t*>(packed + panel_bytes()) +
           matrix * panels.columns;
  }

  // `format`, with all else that the packed form depends on.
  std::string CacheKey(absl::string_view format) const;

  void Pack(UnpackedMatrix source, int64_t matrix, std::byte* packed) const;

  // Whether the micro-kernel takes rows of this type without staging.
  bool ReadsInPlace(DType dtype) const {
    return dtype == left && depth % panels.kernel->depth_group == 0;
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

  Panels panels;
  DType left;
  int64_t matrices;
  int64_t depth;
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_
