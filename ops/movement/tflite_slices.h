// The mappings that cut parts out of a tensor.

#ifndef TARN_OPS_MOVEMENT_TFLITE_SLICES_H_
#define TARN_OPS_MOVEMENT_TFLITE_SLICES_H_

#include "engine/io/tflite/node.h"

namespace tarn {

absl::StatusOr<Vars> ImportReverse(TfliteNode& node);
absl::StatusOr<Vars> ImportSlice(TfliteNode& node);
absl::StatusOr<Vars> ImportSplit(TfliteNode& node);
absl::StatusOr<Vars> ImportSplitV(TfliteNode& node);
absl::StatusOr<Vars> ImportStridedSlice(TfliteNode& node);
absl::StatusOr<Vars> ImportUnpack(TfliteNode& node);

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_TFLITE_SLICES_H_
