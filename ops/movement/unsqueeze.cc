#include "ops/movement/unsqueeze.h"

#include <algorithm>
#include <optional>

#include "engine/base/status.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"

namespace tarn {

absl::StatusOr<Inferred> Unsqueeze::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 2));
  TARN_ASSIGN_OR_RETURN(const auto listed, KnownInts("the axes", inputs[1]));
  if (!inputs[0].shape || !listed) return ShapedByTheRest(inputs, std::nullopt);
  Dims dims = *inputs[0].shape;
  const int64_t rank = std::ssize(dims) + std::ssize(*listed);
  if (!IsStatic(*listed)) return ShapedByTheRest(inputs, Dims(rank, kOpenDim));

  TARN_ASSIGN_OR_RETURN(Dims axes, NormalizeAxes(*listed, rank));
  std::sort(axes.begin(), axes.end());
  for (const int64_t axis : axes) dims.insert(dims.begin() + axis, 1);
  return ShapedByTheRest(inputs, dims);
}

absl::Status Unsqueeze::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return CopyInOrder(args);
}

}  // namespace tarn
