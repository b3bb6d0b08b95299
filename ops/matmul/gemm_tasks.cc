#include "ops/matmul/gemm_tasks.h"

#include <algorithm>

#include "engine/base/arithmetic.h"

namespace tarn {
namespace {

// A multiple of every tile's height.
constexpr int64_t kRowGranule = 24;

// A few microseconds of work: what handing out a task costs.
constexpr double kMultiplyAddsPerTask = 1e5;

// With more than two threads, some may be on little cores. The last task that
// such a core starts must be short.
int64_t TasksPerThread(const ThreadPool& threads) {
  return threads.size() > 2 ? 16 : 4;
}

// Threads that take rows each read all of b. Threads that take columns each
// read all of a, and the next step, which takes rows, must fetch their results.
bool SharesByColumns(int64_t rows, int64_t depth, int64_t columns) {
  return static_cast<double>(depth) * static_cast<double>(columns) >
         static_cast<double>(rows) * static_cast<double>(depth + columns);
}

// Each thread gets whole panels, and some rows of those that are left over.
void ShareOddPanels(const Panels& panels, int64_t rows,
                    const ThreadPool& threads,
                    absl::FunctionRef<void(const GemmBlock&)> body) {
  const int64_t shares = threads.size();
  const int64_t whole = panels.count / shares;
  threads.ParallelFor(shares * (whole + 1), [&](int64_t task, int worker) {
    const int64_t share = task / (whole + 1);
    if (const int64_t i = task % (whole + 1); i < whole) {
      const int64_t panel = share * whole + i;
      return body({0, rows, panel, panel + 1, worker});
    }
    const int64_t first = rows * share / shares;
    body({first, rows * (share + 1) / shares - first, shares * whole,
          panels.count, worker});
  });
}

}  // namespace

int64_t RowsPerBlock(const CacheSizes& caches, int64_t row_bytes,
                     int64_t b_bytes) {
  const int64_t cache = caches.level2;
  // While b stays in the cache, short blocks finish each output row while its
  // neighbours are near. Otherwise each block fetches b again, so few are best.
  const int64_t budget = b_bytes <= cache / 4 ? caches.level1 / 2 : cache / 2;
  return std::max(2 * kRowGranule,
                  budget / row_bytes / kRowGranule * kRowGranule);
}

int64_t WantedTasks(double multiply_adds, const ThreadPool& threads) {
  if (threads.size() == 1) return 1;
  const auto affordable =
      static_cast<int64_t>(std::min(multiply_adds / kMultiplyAddsPerTask, 1e9));
  if (affordable < threads.size()) return std::max<int64_t>(affordable, 1);
  return std::min(affordable / threads.size(), TasksPerThread(threads)) *
         threads.size();
}

void ForEachGemmBlock(const Panels& panels, int64_t rows, int64_t depth,
                      int64_t block_rows, const ThreadPool& threads,
                      absl::FunctionRef<void(const GemmBlock&)> body) {
  const int64_t columns = panels.columns;
  int64_t row_blocks = CeilDiv(rows, block_rows);
  int64_t column_blocks = 1;
  const int64_t wanted = WantedTasks(
      static_cast<double>(rows + kRowGranule) * depth * columns, threads);
  if (wanted > 1) {
    if (SharesByColumns(rows, depth, columns)) {
      column_blocks = std::min(panels.count, wanted);
      if (row_blocks == 1 && column_blocks < wanted &&
          column_blocks > threads.size() &&
          column_blocks % threads.size() != 0 && rows >= threads.size()) {
        return ShareOddPanels(panels, rows, threads, body);
      }
    }
    if (row_blocks * column_blocks < wanted &&
        column_blocks % threads.size() != 0) {
      row_blocks =
          std::max(row_blocks, std::min(wanted, CeilDiv(rows, kRowGranule)));
      row_blocks = std::min(rows, RoundUp(row_blocks, threads.size()));
    }
  }
  threads.ParallelFor(
      row_blocks * column_blocks, [&](int64_t task, int worker) {
        const int64_t row_block = task / column_blocks;
        const int64_t column_block = task % column_blocks;
        const int64_t first = rows * row_block / row_blocks;
        body({.first_row = first,
              .rows = rows * (row_block + 1) / row_blocks - first,
              .first_panel = panels.count * column_block / column_blocks,
              .end_panel = panels.count * (column_block + 1) / column_blocks,
              .worker = worker});
      });
}

void RunGemm(const simd::Gemm& gemm, const Panels& panels,
             const ThreadPool& threads) {
  const int64_t left_bytes = panels.kernel->left_bytes;
  const int64_t block_rows =
      RowsPerBlock(panels.caches, gemm.depth * left_bytes,
                   panels.columns * panels.ColumnBytes(gemm.depth));
  // A few rows more are better than another pass over b.
  ForEachGemmBlock(panels, gemm.rows, gemm.depth, block_rows * 9 / 8, threads,
                   [&](const GemmBlock& block) {
                     simd::Gemm part = gemm;
                     part.rows = block.rows;
                     part.a = static_cast<const std::byte*>(gemm.a) +
                              block.first_row * gemm.a_stride * left_bytes;
                     part.output = gemm.output.Advanced(block.first_row);
                     panels.Multiply(part, block.first_panel, block.end_panel);
                   });
}

}  // namespace tarn
