// Slice(x, starts, ends[, axes[, steps]]): x[start:end:step] along each listed
// axis, by default the first few. Negative bounds count from the end, and
// bounds past either end are clamped.

#ifndef TARN_OPS_MOVEMENT_SLICE_H_
#define TARN_OPS_MOVEMENT_SLICE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Slice {
  static constexpr absl::string_view kName = "Slice";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Slice&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_SLICE_H_
