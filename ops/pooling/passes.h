// The passes of a schedule, with their tables: all that it takes to pool one
// tile of floats.

#ifndef TARN_OPS_POOLING_PASSES_H_
#define TARN_OPS_POOLING_PASSES_H_

#include <array>
#include <cstdint>
#include <vector>

#include "ops/pooling/problem.h"
#include "ops/pooling/schedule.h"
#include "ops/pooling/segments.h"
#include "ops/simd/pooling/loops.h"

namespace tarn::pooling {

// A box of elements, whose channels are adjacent.
template <class T>
struct Box {
  T* data;
  Extents sizes;
  Extents strides;
};

// The strides of a box without gaps, but for rows that start `row_pitch` apart.
Extents DenseStrides(const Extents& sizes, int64_t row_pitch = 0);

// Which of the distinct segments of each axis a tile has.
using TileKind = Spatial;

class Passes {
 public:
  // With `averages`, sums are divided as the problem says.
  Passes(const Problem& problem, const Schedule& schedule,
         const simd::pooling::Loops& loops, bool averages);

  const Segments& segments(int spatial_axis) const {
    return segments_[spatial_axis];
  }
  const Segment& SegmentOf(const TileKind& kind, int spatial_axis) const {
    return segments_[spatial_axis].distinct()[kind[spatial_axis]];
  }

  int64_t scratch_floats() const { return scratch_floats_; }

  // `scratch` is aligned. Padding stays in it from tile to tile: say with
  // `is_padded` that it last served a tile with the same segment of the width.
  void Run(const TileKind& kind, Box<const float> from, const Box<float>& to,
           float* scratch, bool is_padded) const;

 private:
  int64_t Reserve(int64_t floats);

  void Combine(const Pass& pass, const TileKind& kind,
               const Box<const float>& from, const Box<float>& to,
               float scale) const;
  void Pick(const TileKind& kind, const Box<const float>& from,
            simd::pooling::Block block, float* rows) const;
  void WritePadding(const Segment& segment, float* rows) const;

  std::array<Axis, kSpatialAxes> axes_;
  Schedule schedule_;
  simd::pooling::Loops loops_;
  float identity_;
  float scale_ = 1;  // Of the last pass.
  std::vector<Segments> segments_;
  std::vector<simd::pooling::RowPlan> row_plans_;  // For each distinct segment.

  // Offsets into the scratch.
  std::array<int64_t, 2> buffers_ = {};  // After each pass but the last.
  int64_t stack_ = 0;
  int64_t scratch_floats_ = 0;

  // Of the buffer that picks read.
  int64_t rows_ = 0;
  int64_t row_pitch_ = 0;
  int64_t margin_ = 0;  // Before each row's first input, which is aligned.
  int64_t level_distance_ = 0;
};

}  // namespace tarn::pooling

#endif  // TARN_OPS_POOLING_PASSES_H_
