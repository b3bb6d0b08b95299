// Range(start, limit, step): start, start + step, ... up to but without limit.
// The three are single numbers of one type.

#ifndef TARN_OPS_INDEXING_RANGE_H_
#define TARN_OPS_INDEXING_RANGE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Range {
  static constexpr absl::string_view kName = "Range";

  void Fields(FieldVisitor& /*visit*/) {}
  bool operator==(const Range&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_RANGE_H_
