// Transpose(x): axis i of the result is axis perm[i] of x.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_MOVEMENT_TRANSPOSE_H_
#define TARN_OPS_MOVEMENT_TRANSPOSE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Transpose {
  static constexpr absl::string_view kName = "Transpose";

  Dims perm = {};  // If empty, the axes are reversed.

  void Fields(FieldVisitor& visit) { visit("perm", perm); }
  bool operator==(const Transpose&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_TRANSPOSE_H_
