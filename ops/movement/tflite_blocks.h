// The mappings that move blocks of pixels to the channels or the batch, and
// back.

#ifndef TARN_OPS_MOVEMENT_TFLITE_BLOCKS_H_
#define TARN_OPS_MOVEMENT_TFLITE_BLOCKS_H_

#include "engine/io/tflite/node.h"

namespace tarn {

absl::StatusOr<Vars> ImportBatchToSpace(TfliteNode& node);
absl::StatusOr<Vars> ImportDepthToSpace(TfliteNode& node);
absl::StatusOr<Vars> ImportSpaceToBatch(TfliteNode& node);
absl::StatusOr<Vars> ImportSpaceToDepth(TfliteNode& node);

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_TFLITE_BLOCKS_H_
