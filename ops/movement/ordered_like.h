#ifndef TARN_OPS_MOVEMENT_ORDERED_LIKE_H_
#define TARN_OPS_MOVEMENT_ORDERED_LIKE_H_

#include "engine/compiler/kernel_candidate.h"

namespace tarn {

// For a kernel that takes any strides: `output` with its axes in the order of
// `like`'s, either dense or a slice of whatever the planner prefers.
inline OperandLayout OrderedLike(const Operand& like, const Operand& output) {
  return {.strides =
              StridesInOrder(output.dims, AxisOrder(like.dims, like.strides)),
          .slice_axis = OperandLayout::kEveryAxis};
}

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_ORDERED_LIKE_H_
