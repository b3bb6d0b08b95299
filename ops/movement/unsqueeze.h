// Unsqueeze(x, axes): inserts axes of size 1, at these places of the result.

#ifndef TARN_OPS_MOVEMENT_UNSQUEEZE_H_
#define TARN_OPS_MOVEMENT_UNSQUEEZE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Unsqueeze {
  static constexpr absl::string_view kName = "Unsqueeze";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Unsqueeze&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_UNSQUEEZE_H_
