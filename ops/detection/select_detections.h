// SelectDetections(boxes, scores) -> (boxes, classes, scores, count): the best
// detections that non-maximum suppression leaves, in lists of a fixed length.
//
// The boxes are [A, 4], as top, left, bottom and right, and the scores [A, C].
// The lists have max_detections * classes_per_box rows, best first and then
// zeros, and `count` is [1]. All are f32. A NaN score is never chosen.

#ifndef TARN_OPS_DETECTION_SELECT_DETECTIONS_H_
#define TARN_OPS_DETECTION_SELECT_DETECTIONS_H_

#include <cstdint>

#include "engine/graph/op.h"

namespace tarn {

struct SelectDetections {
  static constexpr absl::string_view kName = "SelectDetections";

  void Fields(FieldVisitor& visit) {
    visit("max_detections", max_detections);
    visit("classes_per_box", classes_per_box);
    visit("max_per_class", max_per_class);
    visit("min_score", min_score);
    visit("max_overlap", max_overlap);
  }
  bool operator==(const SelectDetections&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  int64_t max_detections = 1;
  // Boxes compete by their best score, whatever its class, and each that is
  // kept fills this many rows with its best classes.
  int64_t classes_per_box = 1;
  // If not 0, each class is suppressed apart instead, down to this many boxes,
  // and a detection is one row.
  int64_t max_per_class = 0;
  float min_score = 0;
  float max_overlap = 0.5F;  // As intersection over union.
};

}  // namespace tarn

#endif  // TARN_OPS_DETECTION_SELECT_DETECTIONS_H_
