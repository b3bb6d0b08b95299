#include "ops/matmul/gemm_tasks.h"

#include <algorithm>

#include "engine/base/arithmetic.h"
#include "engine/base/cache_sizes.h"
#include "ops/simd/isa.h"

namespace tarn {
namespace {

// A multiple of every tile's height.
constexpr int64_t kRowGranule = 24;

// A few microseconds of work: what handing out a task costs.
constexpr double kMultiplyAddsPerTask = 1e5;
constexpr int64_t kTasksPerThread = 4;

// What one core gets from memory or a shared cache, on the low side.
constexpr double kWeightBytesPerCycle = 4;

}  // namespace

int64_t RowsPerBlock(int64_t row_bytes, int64_t b_bytes) {
  const int64_t cache = Caches().level2;
  // While b stays in the cache, short blocks finish each output row while its
  // neighbours are near. Otherwise each block fetches b again, so few are best.
  const int64_t budget = b_bytes <= cache / 4 ? Caches().level1 / 2 : cache / 2;
  return std::max(2 * kRowGranule,
                  budget / row_bytes / kRowGranule * kRowGranule);
}

int64_t WantedTasks(double multiply_adds, const ThreadPool& threads) {
  if (threads.size() == 1) return 1;
  const auto affordable =
      static_cast<int64_t>(std::min(multiply_adds / kMultiplyAddsPerTask, 1e9));
  if (affordable < threads.size()) return std::max<int64_t>(affordable, 1);
  return std::min(affordable / threads.size(), kTasksPerThread) *
         threads.size();
}

double GemmCost(int64_t rows, int64_t depth, int64_t columns) {
  const int lanes = simd::CurrentIsa().lanes;
  const double vectors =
      static_cast<double>(depth) * static_cast<double>(CeilDiv(columns, lanes));
  const double arithmetic = vectors * static_cast<double>(rows) / 2;
  const double fetching =
      vectors * lanes * sizeof(float) / kWeightBytesPerCycle;
  // Prefetching overlaps the two, but not perfectly.
  return std::max(arithmetic, fetching) + std::min(arithmetic, fetching) / 4;
}

void RunGemm(const simd::Gemm& gemm, const ThreadPool& threads) {
  const int64_t columns = gemm.panels.columns;
  const int64_t depth_bytes = gemm.depth * int64_t{sizeof(float)};
  int64_t row_blocks =
      CeilDiv(gemm.rows, RowsPerBlock(depth_bytes, depth_bytes * columns));
  int64_t column_blocks = 1;
  const int64_t wanted = WantedTasks(
      static_cast<double>(gemm.rows + kRowGranule) * gemm.depth * columns,
      threads);
  if (wanted > 1) {
    // Each thread reads all of one factor: let that be the smaller.
    if (columns > gemm.rows) {
      column_blocks = std::min(gemm.panels.count, wanted);
    }
    if (row_blocks * column_blocks < wanted &&
        column_blocks % threads.size() != 0) {
      row_blocks = std::max(row_blocks,
                            std::min(wanted, CeilDiv(gemm.rows, kRowGranule)));
      row_blocks = std::min(gemm.rows, RoundUp(row_blocks, threads.size()));
    }
  }
  threads.ParallelFor(row_blocks * column_blocks, [&](int64_t task, int) {
    const int64_t row_block = task / column_blocks;
    const int64_t column_block = task % column_blocks;
    const int64_t first = gemm.rows * row_block / row_blocks;
    simd::Gemm part = gemm;
    part.rows = gemm.rows * (row_block + 1) / row_blocks - first;
    part.a += first * gemm.a_stride;
    part.output = gemm.output.Advanced(first);
    simd::Multiply(part, gemm.panels.count * column_block / column_blocks,
                   gemm.panels.count * (column_block + 1) / column_blocks);
  });
}

}  // namespace tarn
