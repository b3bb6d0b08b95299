// (x, k) -> (values, i64 indices): the k largest or smallest elements along an
// axis, the most extreme first. NaN is above every number, and equal elements
// keep their order.

#ifndef TARN_OPS_REDUCTION_TOP_K_H_
#define TARN_OPS_REDUCTION_TOP_K_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct TopK {
  static constexpr absl::string_view kName = "TopK";

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("largest", largest);
  }
  bool operator==(const TopK&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int64_t axis = -1;
  bool largest = true;
};

}  // namespace tarn

#endif  // TARN_OPS_REDUCTION_TOP_K_H_
