// How to pool along rows whose pixels are narrower than a vector.
//
// A pick reduces the windows that start at a vector's worth of adjacent floats,
// with one unaligned load for each tap, and passes on the lanes that outputs
// want. At a stride of S, about S picks fill one vector of outputs. Being a
// table, this serves any window, stride, dilation and number of channels.

#ifndef TARN_OPS_SIMD_POOLING_ROW_PLAN_H_
#define TARN_OPS_SIMD_POOLING_ROW_PLAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"

namespace tarn::simd::pooling {

// All distances are in floats.
struct RowPlan {
  static constexpr int32_t kNoMasks = -1;

  struct Pick {
    int32_t from;
    int32_t first_tap;  // In `taps`.
    int32_t tap_count;
    int32_t first_mask;  // In `masks`, if its loads reach beyond the row.
    int32_t first_lane;  // In `lanes`.
  };
  // One vector of outputs.
  struct Target {
    int32_t to;
    int32_t pick_count;
  };

  // Windows of 2 or 3 adjacent floats at a stride of 2, which fill at least one
  // vector, have a loop of their own. Each ends with a pair of floats.
  struct Halving {
    int taps;
    int64_t first_pair;  // 0 or 1. A tap before the row is padding.
    bool overhangs;      // The last pair's second float is padding.
  };

  std::optional<Halving> halving;  // Instead of picks.
  // Or, if not 0: windows of this many floats, 3 or 4, lie side by side.
  int abutting_taps = 0;
  int64_t width = 0;  // Of the outputs.
  std::vector<Target> targets;
  std::vector<Pick> picks;  // Those of one target after another.
  std::vector<int64_t> taps;
  // For each tap of a pick, a bit for each lane that counts.
  std::vector<uint16_t> masks;
  // For each output lane, the lane of the pick to take, or -1. Empty if every
  // target is one pick as it stands.
  std::vector<int32_t> lanes;
  // For each output of a sum, and a vector more.
  std::vector<float> scales;

  // That of every pick, or 0 if they differ.
  int32_t common_tap_count = 0;

  // All loads lie within these bounds, counted from the start of a row.
  int64_t reach_begin = 0;
  int64_t reach_end = 0;
};

// Where the picks of one call read.
struct RowSource {
  // Each tap is read from the rows at these offsets: at least one, ascending.
  absl::Span<const int64_t> row_taps;
  // Loads may stray from the rows, but stay inside this.
  absl::Span<const float> readable;

  // Not from an earlier pass, and so worth prefetching.
  bool is_in_memory = false;
};

inline constexpr int kCacheLineFloats = 16;

}  // namespace tarn::simd::pooling

#endif  // TARN_OPS_SIMD_POOLING_ROW_PLAN_H_
