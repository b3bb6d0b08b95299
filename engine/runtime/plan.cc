#include "engine/runtime/plan.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace tarn {

std::string BoundedShape::NameOfBound(size_t axis) const {
  if (axis < dim_names.size() && !dim_names[axis].empty())
    return dim_names[axis];
  return absl::StrCat(owner, ":", axis);
}

int64_t Plan::ScratchBytes(int threads) const {
  int64_t bytes = 0;
  for (const Step& step : steps) {
    if (step.code == nullptr) continue;
    bytes = std::max(bytes, step.code->scratch_size().Total(threads));
  }
  return bytes;
}

}  // namespace tarn
