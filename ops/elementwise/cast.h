// Converts each element to another type.
//
// A float becomes an integer by rounding toward 0 and stopping at the type's
// limits, NaN giving 0. An integer that does not fit another wraps around.
// Whatever is not 0 is true.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_ELEMENTWISE_CAST_H_
#define TARN_OPS_ELEMENTWISE_CAST_H_

#include "engine/graph/op.h"

namespace tarn {

struct Cast {
  static constexpr absl::string_view kName = "Cast";

  void Fields(FieldVisitor& visit) { visit("to", to); }
  bool operator==(const Cast&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  DType to = DType::kF32;
};

}  // namespace tarn

#endif  // TARN_OPS_ELEMENTWISE_CAST_H_
