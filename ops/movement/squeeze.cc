#include "ops/movement/squeeze.h"

#include <algorithm>
#include <optional>

#include "engine/base/status.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"

namespace tarn {

absl::StatusOr<Inferred> Squeeze::InferOutputAttrsFallible(Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1, 2));
  const std::optional<Dims>& shape = inputs[0].shape;
  std::optional<Dims> listed;
  if (inputs.size() == 2) {
    TARN_ASSIGN_OR_RETURN(listed, KnownInts("the axes", inputs[1]));
  } else if (inputs[0].is_static()) {
    listed.emplace();
    for (int i = 0; i < std::ssize(*shape); ++i) {
      if ((*shape)[i] == 1) listed->push_back(i);
    }
  }
  if (!shape || !listed) return ShapedByTheRest(inputs, std::nullopt);
  if (listed->size() > shape->size()) {
    return Invalid("cannot remove ", listed->size(), " axes of ",
                   ToString(*shape));
  }
  if (!IsStatic(*listed)) {
    return ShapedByTheRest(inputs,
                           Dims(shape->size() - listed->size(), kOpenDim));
  }

  TARN_ASSIGN_OR_RETURN(Dims axes, NormalizeAxes(*listed, std::ssize(*shape)));
  std::sort(axes.rbegin(), axes.rend());
  Dims dims = *shape;
  for (const int64_t axis : axes) {
    if (!MayEqual(dims[axis], 1)) {
      return Invalid("axis ", axis, " of ", ToString(*shape),
                     " must have size 1 to be removed");
    }
    dims.erase(dims.begin() + axis);
  }
  return ShapedByTheRest(inputs, dims);
}

absl::Status Squeeze::ApplyOnPhysicalTensor(const RunArgs& args) const {
  return CopyInOrder(args);
}

}  // namespace tarn
