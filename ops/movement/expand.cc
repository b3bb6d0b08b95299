#include "ops/movement/expand.h"

#include <optional>

#include "engine/base/status.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"

namespace tarn {

absl::StatusOr<Inferred> Expand::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_ASSIGN_OR_RETURN(const auto target, KnownInts("the shape", inputs[1]));
  if (!inputs[0].shape || !target) return ShapedByTheRest(inputs, std::nullopt);
  TARN_ASSIGN_OR_RETURN(const Dims dims,
                        BroadcastShapes(*inputs[0].shape, *target));
  return ShapedByTheRest(inputs, dims);
}

absl::Status Expand::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const TensorView& y = args.outputs[0];
  CopyTensor(
      {x.dtype, y.dims, BroadcastStrides(x.dims, x.strides, y.rank()), x.data},
      y, args.threads);
  return absl::OkStatus();
}

}  // namespace tarn
