// 1 for the first of the largest f32 elements along an axis, and 0 elsewhere.

#ifndef TARN_OPS_NORMALIZATION_HARDMAX_H_
#define TARN_OPS_NORMALIZATION_HARDMAX_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct Hardmax {
  static constexpr absl::string_view kName = "Hardmax";

  void Fields(FieldVisitor& visit) { visit("axis", axis); }
  bool operator==(const Hardmax&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int64_t axis = -1;
};

}  // namespace tarn

#endif  // TARN_OPS_NORMALIZATION_HARDMAX_H_
