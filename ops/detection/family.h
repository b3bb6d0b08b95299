// What turns a detector's boxes and scores into detections.

#ifndef TARN_OPS_DETECTION_FAMILY_H_
#define TARN_OPS_DETECTION_FAMILY_H_

#include "engine/compiler/catalog_parts.h"
#include "ops/detection/select_detections.h"
#include "ops/detection/suppress_overlaps.h"

namespace tarn {

using DetectionFamily =
    Parts<OperatorParts<SelectDetections>, OperatorParts<SuppressOverlaps>>;

}  // namespace tarn

#endif  // TARN_OPS_DETECTION_FAMILY_H_
