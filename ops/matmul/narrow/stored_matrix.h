// The right factor of a product, or an embedding table, as a model stores it:
// floats, or integers with a scale and a zero point for each block along the
// depth. A table's rows are such a matrix's columns.

#ifndef TARN_OPS_MATMUL_NARROW_STORED_MATRIX_H_
#define TARN_OPS_MATMUL_NARROW_STORED_MATRIX_H_

#include <cstdint>

#include "absl/types/span.h"
#include "engine/graph/op.h"
#include "ops/matmul/narrow/unpack.h"

namespace tarn {

// The operands are the weights and, for integers, the scales and the packed
// zero points. Either of these has one element, or else the shape of the
// weights with the blocks in place of the depth. Their own shapes are not read.
struct MatrixFormat {
  void Fields(FieldVisitor& visit);
  bool operator==(const MatrixFormat&) const = default;

  // Validates the operands, and gives [depth, columns].
  absl::StatusOr<Dims> Check(const TensorDesc& weights, Descs parameters) const;

  bool has_blocks() const { return block_size > 0; }
  int parameter_count() const { return has_blocks() ? 2 : 0; }

  bool transposed = false;  // It is stored as [columns, depth].
  int64_t block_size = 0;   // 0 for floats.
  Unpack codes = {};
  Unpack zero_points = {};
};

// Validated operands, which need not be aligned.
class StoredMatrix {
 public:
  StoredMatrix(const MatrixFormat& format, const TensorView& weights,
               absl::Span<const TensorView> parameters);

  const MatrixFormat& format() const { return format_; }
  const TensorView& weights() const { return weights_; }
  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }

  float At(int64_t k, int64_t column) const;

  // These four are for integers, which they make unsigned. Blocks count from 0.
  int Code(int64_t k, int64_t column) const {
    return format_.codes.UnsignedAt(weights_.as<uint8_t>(),
                                    IndexOf(k, column, format_.codes.pitch()));
  }
  float Scale(int64_t block, int64_t column) const;
  int ZeroPoint(int64_t block, int64_t column) const;
  bool has_one_zero_point() const { return has_one_zero_point_; }

 private:
  int64_t IndexOf(int64_t row, int64_t column, int64_t pitch) const {
    return format_.transposed ? column * pitch + row : row * pitch + column;
  }

  const MatrixFormat& format_;
  const TensorView& weights_;
  absl::Span<const TensorView> parameters_;
  int64_t depth_;
  int64_t columns_;
  int64_t scale_pitch_ = 0;  // 0 for a single scale.
  bool has_one_zero_point_ = true;
};

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_NARROW_STORED_MATRIX_H_
