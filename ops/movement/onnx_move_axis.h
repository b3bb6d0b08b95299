// A Transpose for mappings that may not know their input's rank yet.

#ifndef TARN_OPS_MOVEMENT_ONNX_MOVE_AXIS_H_
#define TARN_OPS_MOVEMENT_ONNX_MOVE_AXIS_H_

#include "engine/graph/builder.h"
#include "ops/composite/if_rank.h"
#include "ops/movement/int_list.h"
#include "ops/movement/transpose.h"

namespace tarn {

// Makes axis `from` the axis `to`, and keeps the order of the others. Both are
// within [-2, 1]. A vector stays as it is, as does `x` above `most_axes`.
inline Var* MoveAxis(GraphBuilder& builder, Var* x, int from, int to,
                     int most_axes = kMaxRank) {
  Var* result = x;
  for (int rank = 2; rank <= most_axes; ++rank) {
    Dims perm = FirstAxes(rank);
    perm.erase(perm.begin() + FromFront(from, rank));
    perm.insert(perm.begin() + FromFront(to, rank), FromFront(from, rank));
    result = IfRank(builder, x, rank, result, [&](Var* of_this_rank) {
      return builder.Apply(Transpose{perm}, {of_this_rank});
    });
  }
  return result;
}

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_ONNX_MOVE_AXIS_H_
