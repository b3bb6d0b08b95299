// The right factor of an integer product as its kernels keep it.

#ifndef TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_
#define TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_

#include <cstddef>
#include <cstdint>

#include "engine/compiler/weight_cache.h"
#include "ops/matmul/panels.h"
#include "ops/quantization/product/spills.h"

namespace tarn {

// Matrices of one size: the groups of a convolution, or a MatMul's batch. Their
// panels come first, then the sums of all their columns, then any spills.
struct PackedBytes {
  // A column has `runs` times `depth` weights; see simd::Gemm.
  struct Sizes {
    int64_t matrices;
    int64_t columns;
    int64_t depth;
    int64_t runs = 1;
  };

  PackedBytes(const Target& for_target, const Sizes& of_matrices);

  DType left() const { return simd::LeftType(how); }

  // Whether the micro-kernel takes rows of this type without staging.
  bool ReadsInPlace(DType dtype) const {
    return dtype == left() && sizes.depth == padded_depth();
  }

  int64_t padded_depth() const { return panels.ColumnBytes(sizes.depth); }
  int64_t matrix_bytes() const { return panels.Bytes(sizes.depth, sizes.runs); }
  int64_t sums_offset() const {
    return RoundUp(sizes.matrices * matrix_bytes(), kAlignment);
  }
  int64_t spills_offset() const {
    return RoundUp(sums_offset() + sizes.matrices * sizes.columns *
                                       int64_t{sizeof(int32_t)},
                   kAlignment);
  }
  int64_t bytes() const { return spills_offset() + spills.bytes(); }

  const int32_t* ColumnSums(const std::byte* packed, int64_t matrix = 0) const {
    return reinterpret_cast<const int32_t*>(packed + sums_offset()) +
           matrix * sizes.columns;
  }

  double Cost(int64_t rows) const {
    return panels.Cost(rows, sizes.runs * padded_depth());
  }

  // For a factor that is known only when running.
  void Pack(UnpackedMatrix source, int64_t matrix, std::byte* packed) const;

  // Having seen the weights, this may change to a faster micro-kernel. `format`
  // says how `matrix_at` finds each matrix in `source`.
  absl::StatusOr<Tensor> PackConstant(
      const Tensor& source, absl::string_view format, WeightCache& cache,
      absl::FunctionRef<UnpackedMatrix(int64_t)> matrix_at);

  Target target;
  Sizes sizes;
  simd::ByteMultiply how;
  Panels panels;
  SpillTable spills = {};
};

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_PRODUCT_PACKED_BYTES_H_
