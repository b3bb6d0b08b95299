#include "ops/movement/tile.h"

#include <algorithm>
#include <optional>

#include "engine/base/arithmetic.h"
#include "engine/base/status.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"

namespace tarn {
namespace {

int64_t Product(int64_t a, int64_t b) {
  if (a == 1 || b == 1) return a * b;
  if (IsOpen(a) || IsOpen(b)) return kOpenDim;
  return (Checked(a) * b).value().value_or(INT64_MAX);
}

}  // namespace

absl::StatusOr<Inferred> Tile::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_ASSIGN_OR_RETURN(const auto repeats, KnownInts("repeats", inputs[1]));
  if (!repeats) return ShapedByTheRest(inputs, std::nullopt);
  TARN_RETURN_IF_ERROR(WithContext(CheckShape(*repeats), "repeats"));
  Dims dims = inputs[0].shape.value_or(Dims(repeats->size(), kOpenDim));
  if (dims.size() != repeats->size()) {
    return Invalid("repeats ", ToString(*repeats),
                   " must have an entry for each axis of ", ToString(dims));
  }
  std::transform(dims.begin(), dims.end(), repeats->begin(), dims.begin(),
                 Product);
  return ShapedByTheRest(inputs, dims);
}

// Puts x in the corner, and doubles it along each axis from the innermost.
absl::Status Tile::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& y = args.outputs[0];
  TensorView done{y.dtype, args.inputs[0].dims, y.strides, y.data};
  CopyTensor(args.inputs[0], done, args.threads);
  for (int axis = y.rank() - 1; axis >= 0; --axis) {
    for (int64_t& size = done.dims[axis]; size < y.dims[axis];) {
      const int64_t more = std::min(size, y.dims[axis] - size);
      CopyTensor(Narrowed(done, axis, 0, more),
                 Narrowed(done, axis, size, more), args.threads);
      size += more;
    }
  }
  return absl::OkStatus();
}

}  // namespace tarn
