#include "ops/matmul/matrices.h"

#include <algorithm>
#include <utility>

#include "engine/base/status.h"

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

DimsView BatchAxes(DimsView dims) {
  return dims.first(std::max<size_t>(dims.size(), 2) - 2);
}

}  // namespace

absl::StatusOr<Dims> ProductShape(DimsView a, DimsView b, bool transpose_b) {
  int64_t depth = b.back();
  int64_t columns = 1;
  if (b.size() > 1) {
    columns = b.end()[-2];
    if (!transpose_b) std::swap(depth, columns);
  }
  if (!MayEqual(a.back(), depth)) {
    return Invalid("cannot multiply ", ToString(a), " by ",
                   transpose_b ? "the transpose of " : "", ToString(b), ": ",
                   a.back(), " columns meet ", depth, " rows");
  }
  TARN_ASSIGN_OR_RETURN(Dims dims, BroadcastShapes(BatchAxes(a), BatchAxes(b)));
  if (a.size() > 1) dims.push_back(a.end()[-2]);
  if (b.size() > 1) dims.push_back(columns);
  TARN_RETURN_IF_ERROR(CheckShape(dims));
  return dims;
}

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
