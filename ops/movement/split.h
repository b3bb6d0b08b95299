// Split(x[, sizes]): cuts x along an axis, with one output for each part.
// Without `sizes` the parts are equal, rounded up, and the last takes the rest.

#ifndef TARN_OPS_MOVEMENT_SPLIT_H_
#define TARN_OPS_MOVEMENT_SPLIT_H_

#include "engine/graph/op.h"

namespace tarn {

struct Split {
  static constexpr absl::string_view kName = "Split";

  int64_t axis = 0;
  int64_t parts = 1;

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("parts", parts);
  }
  bool operator==(const Split&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_SPLIT_H_
