// Squeeze(x[, axes]): removes the listed axes, which must have size 1, or else
// every axis of that size.

#ifndef TARN_OPS_MOVEMENT_SQUEEZE_H_
#define TARN_OPS_MOVEMENT_SQUEEZE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Squeeze {
  static constexpr absl::string_view kName = "Squeeze";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Squeeze&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_SQUEEZE_H_
