// Gather(x, indices): the parts of x that the indices pick; see IndexMode. An
// index out of range fails the run.

#ifndef TARN_OPS_INDEXING_GATHER_H_
#define TARN_OPS_INDEXING_GATHER_H_

#include "engine/graph/op.h"
#include "ops/indexing/index_mode.h"

namespace tarn {

struct Gather {
  static constexpr absl::string_view kName = "Gather";

  int64_t axis = 0;
  IndexMode mode = IndexMode::kSlices;

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("mode", mode, kIndexModeNames);
  }
  bool operator==(const Gather&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_GATHER_H_
