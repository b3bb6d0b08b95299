// What the attention rewrites ask about sizes, and about masks' numbers.

#ifndef TARN_OPS_REWRITES_ATTENTION_SIZES_H_
#define TARN_OPS_REWRITES_ATTENTION_SIZES_H_

#include <algorithm>

#include "engine/graph/graph.h"

namespace tarn {

// Whether two sizes are equal in every run.
constexpr bool SurelyEqual(int64_t a, int64_t b) {
  return a == b && a != kOpenDim;
}

// Whether a mask or a table of angles broadcasts to `dims`. An open size is
// taken to be the open one in its place: exporters compute it anew, so no name
// shows that. A run checks it.
inline bool BroadcastsTo(const Var* var, DimsView dims) {
  const std::optional<Dims>& own = var->desc.shape;
  return own && own->size() <= dims.size() &&
         std::equal(own->rbegin(), own->rend(), dims.rbegin(),
                    [](int64_t from, int64_t to) {
                      return from == 1 || from == to ||
                             (IsOpen(to) && IsOpen(from));
                    });
}

// Whether adding this to a score leaves nothing of the score.
constexpr bool HidesKey(double addend) { return addend <= -1e30; }

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_ATTENTION_SIZES_H_
