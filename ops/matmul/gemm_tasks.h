// Cutting one large product into tasks that fit the cache and feed the threads.

#ifndef TARN_OPS_MATMUL_GEMM_TASKS_H_
#define TARN_OPS_MATMUL_GEMM_TASKS_H_

#include <cstdint>

#include "engine/base/thread_pool.h"
#include "ops/matmul/panels.h"

namespace tarn {

// How many rows of a (pixels, for a convolution) to take through all of b at a
// time, if each brings `row_bytes` into the cache.
int64_t RowsPerBlock(const CacheSizes& caches, int64_t row_bytes,
                     int64_t b_bytes);

// How many tasks `multiply_adds` of work should make at least: 1 if it is too
// little to wake another thread for.
int64_t WantedTasks(double multiply_adds, const ThreadPool& threads);

struct GemmBlock {
  int64_t first_row;
  int64_t rows;
  int64_t first_panel;
  int64_t end_panel;
  int worker;
};

// Shares out blocks of at most `block_rows` rows, which cover the result once.
void ForEachGemmBlock(const Panels& panels, int64_t rows, int64_t depth,
                      int64_t block_rows, const ThreadPool& threads,
                      absl::FunctionRef<void(const GemmBlock&)> body);

// `gemm` must have no table of rows.
void RunGemm(const simd::Gemm& gemm, const Panels& panels,
             const ThreadPool& threads);

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_GEMM_TASKS_H_
