// What the attention rewrites ask about sizes, and about masks' numbers.

#ifndef TARN_OPS_REWRITES_ATTENTION_SIZES_H_
#define TARN_OPS_REWRITES_ATTENTION_SIZES_H_

#include <algorithm>

#include "engine/graph/graph.h"
#include "engine/graph/size_names.h"

namespace tarn {

// Whether two sizes are equal in every run.
constexpr bool SurelyEqual(int64_t a, int64_t b) {
  return a == b && a != kOpenDim;
}

// Whether a size of a mask, or of a table of angles, is that of the tensor it
// goes with. Exporters compute an open one anew, so no name shows that. Only
// two sizes that the model's inputs name differently are taken to differ.
constexpr bool MeantEqual(int64_t a, int64_t b) {
  const auto is_declared = [](int64_t size) {
    return size != kOpenDim && DimNameIndex(size) < kMaxDimNames;
  };
  return a == b ||
         (IsOpen(a) && IsOpen(b) && !(is_declared(a) && is_declared(b)));
}

// The operator's inference checks this again, once the sizes are known.
inline bool BroadcastsTo(const Var* var, DimsView dims) {
  const std::optional<Dims>& own = var->desc.shape;
  return own && own->size() <= dims.size() &&
         std::equal(own->rbegin(), own->rend(), dims.rbegin(),
                    [](int64_t from, int64_t to) {
                      return from == 1 || MeantEqual(from, to);
                    });
}

// Whether adding this to a score leaves nothing of the score.
constexpr bool HidesKey(double addend) { return addend <= -1e30; }

}  // namespace tarn

#endif  // TARN_OPS_REWRITES_ATTENTION_SIZES_H_
