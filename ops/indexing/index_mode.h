// The three ways in which a tensor of indices picks parts of x. Gather reads
// those parts and Scatter writes them. A negative index counts from the end.

#ifndef TARN_OPS_INDEXING_INDEX_MODE_H_
#define TARN_OPS_INDEXING_INDEX_MODE_H_

#include <cstdint>

namespace tarn {

enum class IndexMode : uint8_t {
  // Each index picks a whole slice along `axis`. The picked shape is x's, with
  // that of the indices in place of the axis.
  kSlices,
  // Each index picks the element at its own position, but for `axis`. The
  // picked shape is that of the indices.
  kElements,
  // The last axis of the indices holds coordinates in x, from `axis` on, and
  // picks what lies under them. Both tensors share the axes before `axis`.
  kTuples,
};
inline constexpr const char* kIndexModeNames[] = {"slices", "elements",
                                                  "tuples"};

}  // namespace tarn

#endif  // TARN_OPS_INDEXING_INDEX_MODE_H_
