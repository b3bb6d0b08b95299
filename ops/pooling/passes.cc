#include "ops/pooling/passes.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "engine/base/arithmetic.h"
#include "ops/pooling/row_plan.h"

namespace tarn::pooling {
namespace {

using Method = Pass::Method;
using simd::pooling::Block;
using simd::pooling::kMaxListedTaps;
using simd::pooling::Repeat;

// Every position of `to`, each from the same position of `from`.
Block WholeBlock(const Box<const float>& from, const Box<float>& to,
                 float scale) {
  Block block = {from.data, to.data, to.sizes[kChannelAxis], {}, scale};
  for (int axis = 0; axis <= kWidthAxis; ++axis) {
    block.repeats[axis] = {to.sizes[axis], from.strides[axis],
                           to.strides[axis]};
  }
  return block;
}

}  // namespace

Extents DenseStrides(const Extents& sizes, int64_t row_pitch) {
  const int64_t row =
      std::max(row_pitch, sizes[kWidthAxis] * sizes[kChannelAxis]);
  return {sizes[1] * sizes[2] * row, sizes[2] * row, row, sizes[kChannelAxis],
          1};
}

Passes::Passes(const Problem& problem, const Schedule& schedule,
               const simd::pooling::Loops& loops, bool averages)
    : axes_(problem.axes),
      schedule_(schedule),
      loops_(loops),
      identity_(problem.reduction == Problem::Reduction::kMax
                    ? -std::numeric_limits<float>::infinity()
                    : 0) {
  double divisor = problem.divisor;
  for (int i = 0; i < kSpatialAxes; ++i) {
    segments_.emplace_back(axes_[i], schedule.tile[i + 1], averages);
    divisor *= segments_.back().common_divisor();
  }
  if (averages) scale_ = static_cast<float>(1 / divisor);

  const int64_t channels = schedule.tile[kChannelAxis];
  const auto row_segments = segments_.back().distinct();
  if (schedule.picks()) {
    int64_t rest = 0;
    for (const Segment& segment : row_segments) {
      margin_ =
          std::max(margin_, RoundUp(segment.lead * channels, loops.lanes));
      rest = std::max(rest, (segment.inputs + segment.trail) * channels);
    }
    row_pitch_ = margin_ + RoundUp(rest, loops.lanes);
  }

  Extents sizes = InputExtents(problem, schedule.tile);
  int64_t longest_slide = -1;
  for (size_t i = 0; i < schedule.passes.size(); ++i) {
    const Pass& pass = schedule.passes[i];
    if (pass.method == Method::kSlide) {
      longest_slide = std::max(
          longest_slide,
          std::min(axes_[pass.first_axis - 1].window, sizes[pass.first_axis]));
    }
    for (int axis = pass.first_axis; axis < pass.end_axis; ++axis) {
      sizes[axis] = schedule.tile[axis];
    }
    if (i + 1 == schedule.passes.size()) break;
    if (schedule.passes[i + 1].method == Method::kPick) {
      rows_ = sizes[0] * sizes[1] * sizes[2];
      // Picks read a vector past the last row.
      level_distance_ = rows_ * row_pitch_ + loops.lanes;
      buffers_[i] = Reserve((schedule.levels + 1) * level_distance_);
    } else {
      buffers_[i] = Reserve(Volume(sizes));
    }
  }
  stack_ = Reserve((longest_slide + 1) * simd::pooling::kBundle * loops.lanes);

  if (!schedule.picks()) return;
  for (const Segment& segment : row_segments) {
    row_plans_.push_back(
        PlanRow(axes_.back(), segment,
                {channels, schedule.levels, level_distance_, loops.lanes}));
  }
}

int64_t Passes::Reserve(int64_t floats) {
  const int64_t offset = scratch_floats_;
  scratch_floats_ += RoundUp(floats, loops_.lanes);
  return offset;
}

void Passes::Run(const TileKind& kind, Box<const float> from,
                 const Box<float>& to, float* scratch, bool is_padded) const {
  const size_t last = schedule_.passes.size() - 1;
  for (size_t i = 0; i <= last; ++i) {
    const Pass& pass = schedule_.passes[i];
    Box<float> result = to;
    if (i < last) {
      result = {scratch + buffers_[i], from.sizes};
      for (int axis = pass.first_axis; axis < pass.end_axis; ++axis) {
        result.sizes[axis] = to.sizes[axis];
      }
      const bool feeds_picks = schedule_.passes[i + 1].method == Method::kPick;
      result.strides = DenseStrides(result.sizes, feeds_picks ? row_pitch_ : 0);
      if (feeds_picks) result.data += margin_;
      if (feeds_picks && !is_padded)
        WritePadding(SegmentOf(kind, 2), result.data);
    }

    const float scale = i == last ? scale_ : 1;
    if (pass.method == Method::kCombine) {
      Combine(pass, kind, from, result, scale);
    } else {
      Block block = WholeBlock(from, result, scale);
      const Repeat line = std::exchange(block.repeats[pass.first_axis], {});
      const auto& windows = SegmentOf(kind, pass.first_axis - 1).windows;
      if (pass.method == Method::kSlide) {
        loops_.slide(block, windows, line, scratch + stack_);
      } else if (pass.method == Method::kFold) {
        loops_.fold(block, windows);
      } else {
        Pick(kind, from, block, scratch + buffers_[i - 1] + margin_);
      }
    }
    from = {result.data, result.sizes, result.strides};
  }
}

// One call for each combination of runs: within it, all windows are alike.
void Passes::Combine(const Pass& pass, const TileKind& kind,
                     const Box<const float>& from, const Box<float>& to,
                     float scale) const {
  std::array<pooling::Run, kSpatialAxes> untouched;
  std::array<absl::Span<const pooling::Run>, kSpatialAxes> runs;
  Spatial steps;
  for (int i = 0; i < kSpatialAxes; ++i) {
    untouched[i] = {0, to.sizes[i + 1], 0, 1, 1, 1};
    runs[i] = pass.Covers(i + 1) ? absl::MakeConstSpan(SegmentOf(kind, i).runs)
                                 : absl::MakeConstSpan(&untouched[i], 1);
    steps[i] = axes_[i].dilation * from.strides[i + 1];
  }
  const Block whole = WholeBlock(from, to, scale);
  const auto narrowed = [&](Block block, int axis, const pooling::Run& run) {
    block.from += run.first_input * from.strides[axis];
    block.to += run.first_output * to.strides[axis];
    block.repeats[axis].count = run.outputs;
    block.repeats[axis].from_step *= run.spacing;
    block.scale *= run.scale;
    return block;
  };
  for (const pooling::Run& d : runs[0]) {
    for (const pooling::Run& h : runs[1]) {
      const Block rows = narrowed(narrowed(whole, 1, d), 2, h);
      for (const pooling::Run& w : runs[2]) {
        const Block block = narrowed(rows, 3, w);
        const int64_t count = d.taps * h.taps * w.taps;
        if (count > kMaxListedTaps) {  // Then the pass has just one axis.
          loops_.combine_many(block, count, steps[pass.first_axis - 1]);
          continue;
        }
        std::array<int64_t, kMaxListedTaps> taps;
        int64_t* tap = taps.data();
        for (int64_t i = 0; i < d.taps; ++i) {
          for (int64_t j = 0; j < h.taps; ++j) {
            for (int64_t k = 0; k < w.taps; ++k) {
              *tap++ = i * steps[0] + j * steps[1] + k * steps[2];
            }
          }
        }
        loops_.combine(block, absl::MakeConstSpan(taps.data(), tap));
      }
    }
  }
}

// `rows` is where `from` lies, and may be written.
void Passes::Pick(const TileKind& kind, const Box<const float>& from,
                  Block block, float* rows) const {
  const Segment& segment = SegmentOf(kind, 2);
  const int64_t channels = from.sizes[kChannelAxis];
  float* level = rows - segment.lead * channels;
  block.from = level;

  const Repeat each_row = {from.sizes[0] * from.sizes[1] * from.sizes[2],
                           row_pitch_, row_pitch_};
  int64_t width = (segment.lead + segment.inputs + segment.trail) * channels;
  int64_t step = axes_.back().dilation * channels;
  for (int i = 0; i < schedule_.levels; ++i, step *= kLevelRadix) {
    static_assert(kLevelRadix == 4);
    width -= 3 * step;
    loops_.combine(
        {level, level + level_distance_, width, {{{}, {}, {}, each_row}}},
        {0, step, 2 * step, 3 * step});
    level += level_distance_;
  }
  loops_.pick(block, row_plans_[kind[2]]);
}

void Passes::WritePadding(const Segment& segment, float* rows) const {
  const int64_t channels = schedule_.tile[kChannelAxis];
  for (int64_t i = 0; i < rows_; ++i) {
    float* row = rows + i * row_pitch_;
    std::fill(row - segment.lead * channels, row, identity_);
    std::fill_n(row + segment.inputs * channels, segment.trail * channels,
                identity_);
  }
}

}  // namespace tarn::pooling
