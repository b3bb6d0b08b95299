// Rotary position embedding, as elementwise arithmetic on views: pairs of a
// head's features are turned as points of the plane.

#ifndef TARN_OPS_ATTENTION_ROTARY_H_
#define TARN_OPS_ATTENTION_ROTARY_H_

#include <cstdint>

#include "engine/graph/builder.h"

namespace tarn {

struct Rotation {
  // A pair is two neighbours, rather than one feature from each half.
  bool interleaved = false;
  // How many of the first features turn, which is even; 0 for all.
  int64_t features = 0;
};

// `x` has rank 4, with the features last. The angles' cosines and sines
// broadcast against it, with one for each pair along their last axis.
Var* Rotate(const Rotation& rotation, GraphBuilder& builder, Var* x,
            Var* cosines, Var* sines);

}  // namespace tarn

#endif  // TARN_OPS_ATTENTION_ROTARY_H_
