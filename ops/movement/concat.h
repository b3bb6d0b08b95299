// Concat(x...): tensors that agree on all other axes, side by side along one.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_MOVEMENT_CONCAT_H_
#define TARN_OPS_MOVEMENT_CONCAT_H_

#include "engine/graph/op.h"

namespace tarn {

struct Concat {
  static constexpr absl::string_view kName = "Concat";

  int64_t axis = 0;

  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  bool operator==(const Concat&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_CONCAT_H_
