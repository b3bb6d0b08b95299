// Scatter(x, indices, updates): x, with the parts that the indices pick (see
// IndexMode) replaced by the updates or combined with them. Updates apply in
// order, so the last of equal indices wins. An index out of range fails the
// run.

#ifndef TARN_OPS_INDEXING_SCATTER_H_
#define TARN_OPS_INDEXING_SCATTER_H_

#include "engine/graph/op.h"
#include "ops/indexing/index_mode.h"

namespace tarn {

struct Scatter {
  static constexpr absl::string_view kName = "Scatter";

  enum class Reduction : uint8_t { kNone, kAdd, kMul, kMin, kMax };
  static constexpr const char* kReductionNames[] = {"none", "add", "mul", "min",
                                                    "max"};

  int64_t axis = 0;
  IndexMode mode = IndexMode::kSlices;
  Reduction reduction = Reduction::kNone;

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("mode", mode, kIndexModeNames);
    visit("reduction", reduction, kReductionNames);
  }
  bool operator==(const Scatter&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_SCATTER_H_
