#include "ops/matmul/matrices.h"

#include <utility>

namespace tarn {
namespace {

Dims BroadcastStrides(const TensorView& view, size_t batch_rank) {
  Dims strides(batch_rank, 0);
  const int own_rank = view.rank() - 2;
  for (int axis = 0; axis < own_rank; ++axis) {
    if (view.dims[axis] != 1) {
      strides[batch_rank - own_rank + axis] = view.strides[axis];
    }
  }
  return strides;
}

}  // namespace

Matrices::Matrices(const MatMul& op, const TensorView& a_view,
                   const TensorView& b_view, const TensorView& output)
    : has_rows(a_view.rank() > 1),
      has_columns(b_view.rank() > 1),
      depth(a_view.dims.back()),
      batch(output.dims) {
  if (has_columns) {
    columns = batch.back();
    batch.pop_back();
  }
  if (has_rows) {
    rows = batch.back();
    batch.pop_back();
  }
  a = {BroadcastStrides(a_view, batch.size()),
       has_rows ? a_view.strides[a_view.rank() - 2] : 0, a_view.strides.back()};
  b = {BroadcastStrides(b_view, batch.size()), b_view.strides.back(), 0};
  if (has_columns) {
    b.column_stride = b_view.strides[b_view.rank() - 2];
    if (!op.transpose_b) std::swap(b.row_stride, b.column_stride);
  }
}

MatrixStack Matrices::LikeOutput(DimsView strides) const {
  return {Dims(strides.begin(), strides.begin() + batch.size()),
          has_rows ? strides[batch.size()] : 0,
          has_columns ? strides.back() : 0};
}

int64_t Matrices::Offset(const MatrixStack& stack, int64_t index) const {
  int64_t offset = 0;
  for (size_t axis = batch.size(); axis-- > 0;) {
    offset += index % batch[axis] * stack.batch_strides[axis];
    index /= batch[axis];
  }
  return offset;
}

}  // namespace tarn
