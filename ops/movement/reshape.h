// Reshape(x, shape): the same elements, in row-major order, under a new shape.
// One entry of `shape` may be -1, for whatever size makes the count agree.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_MOVEMENT_RESHAPE_H_
#define TARN_OPS_MOVEMENT_RESHAPE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Reshape {
  static constexpr absl::string_view kName = "Reshape";

  // Whether a 0 in `shape` is a size. If not, it repeats the size of that axis.
  bool allow_zero = false;

  void Fields(FieldVisitor& visit) { visit("allow_zero", allow_zero); }
  bool operator==(const Reshape&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_RESHAPE_H_
