// Greedy non-maximum suppression.

#ifndef TARN_OPS_DETECTION_SUPPRESSION_H_
#define TARN_OPS_DETECTION_SUPPRESSION_H_

#include <cstdint>

#include "absl/types/span.h"

namespace tarn {

struct Box {
  float top;
  float left;
  float bottom;
  float right;
};

struct Detection {
  // By score, which is no NaN, and then the lower class and box first.
  bool Precedes(const Detection& other) const;

  float score;
  int32_t label;
  int32_t box;
};

// Takes the candidates best first, and keeps each whose intersection over union
// with every kept one is at most `max_overlap`, until `kept` is full. Returns
// how many it kept. A box without an area overlaps none.
int64_t Suppress(const Box* boxes, absl::Span<Detection> candidates,
                 float max_overlap, absl::Span<Detection> kept, float* scratch);

// Of Suppress, for keeping so many.
int64_t SuppressionScratchBytes(int64_t kept);

}  // namespace tarn

#endif  // TARN_OPS_DETECTION_SUPPRESSION_H_
