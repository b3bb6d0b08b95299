// Turns the f32 scores along an axis into probabilities, or their logarithms.
//
// Public in part: docs/api.md lists the names that must keep working.

#ifndef TARN_OPS_NORMALIZATION_SOFTMAX_H_
#define TARN_OPS_NORMALIZATION_SOFTMAX_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct Softmax {
  static constexpr absl::string_view kName = "Softmax";

  void Fields(FieldVisitor& visit) {
    visit("axis", axis);
    visit("logarithm", logarithm);
  }
  bool operator==(const Softmax&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int64_t axis = -1;
  bool logarithm = false;
};

}  // namespace tarn

#endif  // TARN_OPS_NORMALIZATION_SOFTMAX_H_
