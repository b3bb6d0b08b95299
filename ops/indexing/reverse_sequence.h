// ReverseSequence(x, lengths): x, with the first lengths[b] steps of item b of
// the batch in reverse order. A length out of range fails the run.

#ifndef TARN_OPS_INDEXING_REVERSE_SEQUENCE_H_
#define TARN_OPS_INDEXING_REVERSE_SEQUENCE_H_

#include "engine/graph/op.h"

namespace tarn {

struct ReverseSequence {
  static constexpr absl::string_view kName = "ReverseSequence";

  int64_t batch_axis = 0;
  int64_t time_axis = 1;

  void Fields(FieldVisitor& visit) {
    visit("batch_axis", batch_axis);
    visit("time_axis", time_axis);
  }
  bool operator==(const ReverseSequence&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_REVERSE_SEQUENCE_H_
