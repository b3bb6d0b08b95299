// Expand(x, shape): broadcasts x against `shape`, as NumPy would.

#ifndef TARN_OPS_MOVEMENT_EXPAND_H_
#define TARN_OPS_MOVEMENT_EXPAND_H_

#include "engine/graph/op.h"

namespace tarn {

struct Expand {
  static constexpr absl::string_view kName = "Expand";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Expand&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_EXPAND_H_
