// Shape(x): the sizes of the axes [start, end) of x, as an i64 vector. Negative
// bounds count from the end, and bounds past either end are clamped.

#ifndef TARN_OPS_MOVEMENT_SHAPE_H_
#define TARN_OPS_MOVEMENT_SHAPE_H_

#include "engine/graph/op.h"

namespace tarn {

struct Shape {
  static constexpr absl::string_view kName = "Shape";

  int64_t start = 0;
  int64_t end = kMaxRank;

  void Fields(FieldVisitor& visit) {
    visit("start", start);
    visit("end", end);
  }
  bool operator==(const Shape&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;
};

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_SHAPE_H_
