// The operands of a validated MatMul as stacks of matrices, with vectors,
// transposition and broadcasting all turned into strides.

#ifndef TARN_OPS_MATMUL_MATRICES_H_
#define TARN_OPS_MATMUL_MATRICES_H_

#include <cstdint>

#include "engine/tensor/tensor.h"
#include "ops/matmul/matmul.h"

namespace tarn {

// The shape of a times b, which have an axis at least. Sizes may be open.
absl::StatusOr<Dims> ProductShape(DimsView a, DimsView b, bool transpose_b);

struct MatrixStack {
  Dims batch_strides;
  int64_t row_stride = 0;
  int64_t column_stride = 0;
};

struct Matrices {
  // The views' data is not used.
  Matrices(const MatMul& op, const TensorView& a_view, const TensorView& b_view,
           const TensorView& output);

  // The output, or a residual.
  MatrixStack LikeOutput(DimsView strides) const;

  // Where matrix `index` of a stack starts.
  int64_t Offset(const MatrixStack& stack, int64_t index) const;

  bool has_rows;     // False if a is a vector.
  bool has_columns;  // False if b is.
  int64_t rows = 1;
  int64_t depth = 0;
  int64_t columns = 1;
  Dims batch;
  MatrixStack a;
  MatrixStack b;
};

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_MATRICES_H_
