#include "ops/matmul/panels.h"

#include <algorithm>
#include <cstddef>

namespace tarn {
namespace {

constexpr int kCacheLine = 64;

// Narrow weights are widened into this many floats at a time.
constexpr int kWidenedFloats = 4096;

// Tiles of two heights that differ by one: no edge tile is left a single row.
class RowTiles {
 public:
  RowTiles(const MicroKernel& kernel, int64_t rows, int64_t vectors)
      : count_(CeilDiv(rows, kernel.tile.rows[vectors - 1])),
        height_(rows / count_),
        taller_(rows % count_),
        loops_(&kernel.loops
                    ->tiles[(vectors - 1) * simd::kMaxTileRows + height_ - 1]) {
  }

  int64_t count() const { return count_; }

  void Run(simd::TilePass& pass) const {
    if (taller_ > 0) loops_[1](pass, 0, taller_);
    loops_[0](pass, taller_ * (height_ + 1), count_ - taller_);
  }

  // Stops to call `after(first_row, rows)` every few tiles.
  template <class Function>
  void RunInRuns(simd::TilePass& pass, int64_t most_tiles,
                 Function after) const {
    int64_t row = 0;
    for (const int extra : {1, 0}) {
      const int64_t height = height_ + extra;
      for (int64_t left = extra == 1 ? taller_ : count_ - taller_; left > 0;) {
        const int64_t tiles = std::min(left, most_tiles);
        loops_[extra](pass, row, tiles);
        after(row, tiles * height);
        row += tiles * height;
        left -= tiles;
      }
    }
  }

 private:
  int64_t count_;
  int64_t height_;
  int64_t taller_;
  const simd::TileLoops::Tiles* loops_;
};

// How the products of one shape go over one panel.
class Passes {
 public:
  Passes(const Panels& panels, const simd::Gemm& gemm,
         const PanelColumns& columns)
      : kernel_(*panels.kernel),
        columns_(columns),
        tiles_(kernel_, gemm.rows, columns.width / panels.lanes),
        depth_step_(gemm.depth),
        tap_step_(gemm.taps),
        // Four tiles suffice to fetch as much as one pass reads.
        prefetch_step_(std::min<int64_t>(
            kCacheLine,
            CeilDiv(simd::kDepthUnroll * kCacheLine, tiles_.count()))) {
    if (panels.TakesOnePass(gemm.taps * gemm.depth)) return;
    const int64_t pieces = CeilDiv(gemm.depth, panels.pass_depth);
    depth_step_ = RoundUp(CeilDiv(gemm.depth, pieces), kernel_.depth_granule());
    tap_step_ = std::max<int64_t>(1, panels.pass_depth / gemm.depth);
  }

  // `output` starts at the panel's first column.
  template <class Supplier>
  void Run(const simd::Gemm& gemm, const simd::OutputRows& output,
           Supplier next_rows) const {
    const bool clamps = output.activation.kind == Activation::Kind::kClamp;
    simd::TilePass pass{
        .gemm = &gemm,
        .last_lanes = columns_.count - (columns_.width - kernel_.tile.lanes),
        .bias = output.bias,
        .output = output.data,
        .prefetch_step = prefetch_step_};
    for (int64_t tap = 0; tap < gemm.taps; tap += tap_step_) {
      pass.first_tap = tap;
      pass.end_tap = std::min(gemm.taps, tap + tap_step_);
      for (int64_t k = 0; k < gemm.depth; k += depth_step_) {
        pass.first_k = k;
        pass.depth = std::min(depth_step_, gemm.depth - k);
        const bool is_last =
            pass.end_tap == gemm.taps && k + pass.depth == gemm.depth;
        pass.residual = is_last ? output.residual : nullptr;
        pass.clamps = is_last && clamps;
        pass.slopes = is_last ? output.slopes : nullptr;
        const Panels::SuppliedRows supplied = next_rows(
            RoundUp(pass.depth, kernel_.depth_group) * (pass.end_tap - tap));
        pass.b = static_cast<const std::byte*>(supplied.rows);
        pass.prefetch = supplied.upcoming;
        pass.prefetch_distance = reinterpret_cast<intptr_t>(pass.prefetch) -
                                 reinterpret_cast<intptr_t>(pass.b);
        tiles_.Run(pass);
        pass.bias = nullptr;
        pass.continues = true;
      }
    }
    if (!clamps && output.activation.kind != Activation::Kind::kNone)
      kernel_.loops->finish(output, gemm.rows, columns_.count);
  }

 private:
  const MicroKernel& kernel_;
  PanelColumns columns_;
  RowTiles tiles_;
  int64_t depth_step_;
  int64_t tap_step_;
  int64_t prefetch_step_;
};

void RunPasses(const Panels& panels, const simd::Gemm& gemm,
               const PanelColumns& columns) {
  const MicroKernel& kernel = *panels.kernel;
  const std::byte* weights =
      static_cast<const std::byte*>(gemm.b) +
      columns.first * panels.ColumnBytes(gemm.depth, gemm.taps);
  const auto* scales = reinterpret_cast<const float*>(weights);
  alignas(kCacheLine) float widened[kWidenedFloats];
  if (kernel.widen != nullptr) weights += columns.width * sizeof(float);
  Passes(panels, gemm, columns)
      .Run(gemm, gemm.output.Advanced(0, columns.first), [&](int64_t rows) {
        const void* supplied = weights;
        if (kernel.widen != nullptr) {
          kernel.widen(weights, rows, columns.width, scales, widened);
          supplied = widened;
        }
        weights += rows * columns.width * kernel.right_bytes;
        return Panels::SuppliedRows{supplied, weights};
      });
}

}  // namespace

Panels::Panels(const MicroKernel& micro_kernel, const CacheSizes& cache_sizes,
               int64_t column_count)
    : kernel(&micro_kernel),
      caches(cache_sizes),
      columns(column_count),
      lanes(kernel->tile.lanes),
      vectors(CeilDiv(columns, lanes)),
      count(CeilDiv(vectors, kernel->tile.max_vectors)),
      // A pass's part of the panel is read again for each tile. Shorter passes,
      // which would keep it in the first-level cache, measure no faster.
      pass_depth(std::min(
          kernel->longest_sum,
          (kernel->widen == nullptr ? caches.level2 / 8 / kernel->right_bytes
                                    : kWidenedFloats) /
              (kernel->tile.max_vectors * lanes))) {}

Panels Panels::ForRunsOf(int64_t depth) const {
  const MicroKernel* better =
      kernel->narrower == nullptr ? nullptr : kernel->narrower(columns, depth);
  if (better == nullptr) return *this;
  Panels narrow(*better, caches, columns);
  // The planner may already have asked these panels about TakesOnePass.
  narrow.pass_depth = pass_depth;
  return narrow;
}

double Panels::Cost(int64_t rows, int64_t depth) const {
  const double weights =
      static_cast<double>(depth) * static_cast<double>(vectors * lanes);
  int64_t busy_columns = vectors * lanes;
  if (kernel->column_granule != 0)
    busy_columns = RoundUp(columns, kernel->column_granule);
  // Where there is a narrower kernel, this one's lone vector waits for loads.
  if (kernel->narrower != nullptr && vectors == 1) busy_columns *= 2;
  const double arithmetic =
      static_cast<double>(depth) * static_cast<double>(busy_columns) *
      static_cast<double>(rows) / kernel->multiply_adds_per_cycle;
  const double fetching = FetchCost(weights * kernel->right_bytes);
  // Prefetching overlaps the two, but not perfectly.
  return std::max(arithmetic, fetching) + std::min(arithmetic, fetching) / 4;
}

void Panels::PackAll(const UnpackedMatrix& matrix, void* to) const {
  for (int64_t panel = 0; panel < count; ++panel) {
    Pack(matrix, panel,
         static_cast<std::byte*>(to) + Start(panel) * ColumnBytes(matrix));
  }
}

void Panels::Multiply(const simd::Gemm& gemm, int64_t first_panel,
                      int64_t end_panel) const {
  for (int64_t panel = first_panel; panel < end_panel; ++panel) {
    RunPasses(*this, gemm, ColumnsOf(panel));
  }
}

void Panels::Sum(const simd::Gemm& gemm, const PanelColumns& panel,
                 const int32_t* offsets, SumTaker take) const {
  // No tile has more sums than registers.
  constexpr int kTilesAtOnce = 4;
  alignas(kCacheLine) int32_t
      sums[kTilesAtOnce * VectorRegisters(Isa::kAvx512) * Lanes(Isa::kAvx512)];
  const RowTiles tiles(*kernel, gemm.rows, panel.width / lanes);
  const int64_t column_bytes = gemm.taps * gemm.depth;
  const std::byte* b =
      static_cast<const std::byte*>(gemm.b) + panel.first * column_bytes;
  simd::TilePass pass{
      .gemm = &gemm,
      .b = b,
      .offsets = offsets,
      .sums = sums,
      .prefetch = b + panel.width * column_bytes,
      // Together, the tiles fetch as much as each of them reads.
      .prefetch_step = std::min<int64_t>(
          kCacheLine,
          CeilDiv(panel.width * kernel->depth_group, tiles.count())),
      .prefetch_distance = panel.width * column_bytes};
  tiles.RunInRuns(pass, kTilesAtOnce * Lanes(Isa::kAvx512) / kernel->tile.lanes,
                  [&](int64_t row, int64_t rows) { take(sums, row, rows); });
}

void Panels::MultiplyPanel(const simd::Gemm& gemm,
                           int64_t panel_columns) const {
  RunPasses(*this, gemm, {0, panel_columns, RoundUp(panel_columns, lanes)});
}

void Panels::MultiplyPanel(
    const simd::Gemm& gemm, int64_t panel_columns,
    absl::FunctionRef<SuppliedRows(int64_t)> next) const {
  Passes(*this, gemm, {0, panel_columns, RoundUp(panel_columns, lanes)})
      .Run(gemm, gemm.output, next);
}

void Panels::MultiplyStack(simd::Gemm gemm, int64_t width,
                           const Stack& stack) const {
  const Passes passes(*this, gemm, {0, width, width});
  const auto* weights = static_cast<const std::byte*>(gemm.b);
  for (int64_t i = 0; i < stack.count; ++i) {
    passes.Run(gemm, gemm.output, [&](int64_t rows) {
      const std::byte* these = weights;
      weights += rows * width * kernel->right_bytes;
      return SuppliedRows{these, weights};
    });
    gemm.a = static_cast<const std::byte*>(gemm.a) + stack.a_step;
    gemm.output.data =
        static_cast<std::byte*>(gemm.output.data) + stack.output_step;
  }
}

}  // namespace tarn
