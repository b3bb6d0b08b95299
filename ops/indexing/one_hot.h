// OneHot(indices, depth, values): a new axis of size `depth`, which holds
// values[1] at each index and values[0] elsewhere. A negative index counts from
// the end; one out of range marks nothing.

#ifndef TARN_OPS_INDEXING_ONE_HOT_H_
#define TARN_OPS_INDEXING_ONE_HOT_H_

#include "engine/graph/op.h"

namespace tarn {

struct OneHot {
  static constexpr absl::string_view kName = "OneHot";

  int64_t axis = -1;

  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  bool operator==(const OneHot&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_ONE_HOT_H_
