// SuppressOverlaps(boxes, scores, most per class, max overlap, min score):
// non-maximum suppression for each image and class. Boxes are [images, N, 4],
// scores [images, classes, N], and the rest single numbers.
//
// It gives a row (image, class, box) for each that it keeps, and their count,
// as the operators of ops/indexing/find.h do. Only scores above the least
// count.

#ifndef TARN_OPS_DETECTION_SUPPRESS_OVERLAPS_H_
#define TARN_OPS_DETECTION_SUPPRESS_OVERLAPS_H_

#include "engine/graph/op.h"

namespace tarn {

struct SuppressOverlaps {
  static constexpr absl::string_view kName = "SuppressOverlaps";

  void Fields(FieldVisitor& visit) { visit("by_centre", by_centre); }
  bool operator==(const SuppressOverlaps&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // A box is its centre and its size, rather than two opposite corners.
  bool by_centre = false;
};

}  // namespace tarn

#endif  // TARN_OPS_DETECTION_SUPPRESS_OVERLAPS_H_
