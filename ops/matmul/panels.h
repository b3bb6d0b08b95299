// The driver of every product. It cuts the right factor's columns into panels,
// the depth into passes that fit the cache, and the rows into tiles. A
// micro-kernel does the rest; see ops/simd/matmul/gemm.h.

#ifndef TARN_OPS_MATMUL_PANELS_H_
#define TARN_OPS_MATMUL_PANELS_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "absl/functional/function_ref.h"
#include "engine/base/arithmetic.h"
#include "ops/matmul/micro_kernel.h"

namespace tarn {

// The widths of panels are as even as can be, since a narrow one runs slowly.
struct Panels {
  Panels(const MicroKernel& micro_kernel, const CacheSizes& cache_sizes,
         int64_t column_count);

  // These, or faster ones if the columns are few and a's runs have this depth.
  // Those take no Gemm::gather, and pack differently.
  Panels ForRunsOf(int64_t depth) const;

  // The first column of a panel. Start(count) is `columns`, rounded up.
  int64_t Start(int64_t panel) const { return vectors * panel / count * lanes; }
  int64_t widest() const { return CeilDiv(vectors, count) * lanes; }
  PanelColumns ColumnsOf(int64_t panel) const {
    const int64_t first = Start(panel);
    const int64_t end = Start(panel + 1);
    return {first, std::min(end, columns) - first, end - first};
  }

  // What one packed column takes, and all of them.
  int64_t ColumnBytes(int64_t depth, int64_t taps = 1) const {
    return taps * RoundUp(depth, kernel->depth_group) * kernel->right_bytes +
           (kernel->widen == nullptr ? 0 : int64_t{sizeof(float)});
  }
  int64_t ColumnBytes(const UnpackedMatrix& matrix) const {
    return ColumnBytes(matrix.taps_per_run * matrix.depth,
                       matrix.taps / matrix.taps_per_run);
  }
  int64_t Bytes(int64_t depth, int64_t taps = 1) const {
    return vectors * lanes * ColumnBytes(depth, taps);
  }

  // Whether a product of this many terms may overwrite its residual. A longer
  // one leaves partial sums in the output before it reads the residual.
  bool TakesOnePass(int64_t terms) const { return terms <= pass_depth; }

  // The estimated cycles of a product whose b comes from memory.
  double Cost(int64_t rows, int64_t depth) const;

  // By what one core gets from memory or a shared cache, on the low side.
  double FetchCost(double bytes) const {
    return bytes / (caches.has_fast_memory ? 8 : 4);
  }

  // Writes one panel to `to`, or all of them one after another.
  void Pack(const UnpackedMatrix& matrix, int64_t panel, void* to) const {
    kernel->pack(kernel->isa, matrix, ColumnsOf(panel), to);
  }
  void PackAll(const UnpackedMatrix& matrix, void* to) const;

  // Computes the output's columns in panels [first_panel, end_panel).
  void Multiply(const simd::Gemm& gemm, int64_t first_panel,
                int64_t end_panel) const;

  // The same for a b that is just one panel, with this many columns.
  void MultiplyPanel(const simd::Gemm& gemm, int64_t panel_columns) const;

  // The same for one that is made as it is needed: `next(count)` gives so many
  // more of its rows, at most `pass_depth` rounded up to kDepthUnroll.
  struct SuppliedRows {
    const void* rows;
    const std::byte* upcoming;  // What the following call will read.
  };
  void MultiplyPanel(const simd::Gemm& gemm, int64_t panel_columns,
                     absl::FunctionRef<SuppliedRows(int64_t)> next) const;

  // Many products of one shape, without an epilogue. Their panels have `width`
  // columns, and follow each other.
  struct Stack {
    int64_t count;
    int64_t a_step;  // In bytes.
    int64_t output_step;
  };
  void MultiplyStack(simd::Gemm gemm, int64_t width, const Stack& stack) const;

  // For integers: sums one panel over the whole depth, from `offsets` on, and
  // hands the sums over a few rows at a time, while they are in the cache.
  using SumTaker =
      absl::FunctionRef<void(int32_t* sums, int64_t first_row, int64_t rows)>;
  void Sum(const simd::Gemm& gemm, const PanelColumns& panel,
           const int32_t* offsets, SumTaker take) const;

  const MicroKernel* kernel;
  CacheSizes caches;
  int64_t columns;
  int64_t lanes;
  int64_t vectors;
  int64_t count;
  int64_t pass_depth;  // How many rows of a panel are used at a time.
};

inline Panels F32Panels(const Target& target, int64_t columns,
                        DType weights = DType::kF32) {
  return {F32MicroKernel(target, weights), target.caches, columns};
}

// Those that multiply factors of T, which is float, Float16 or BFloat16. A
// program that never names a type here links none of its loops.
template <class T>
Panels PanelsFor(const Target& target, int64_t columns, DType weights) {
  if constexpr (std::is_same_v<T, float>) {
    return F32Panels(target, columns, weights);
  } else if constexpr (std::is_same_v<T, Float16>) {
    return {F16MicroKernel(), target.caches, columns};
  } else {
    return {Bf16MicroKernel(), target.caches, columns};
  }
}

}  // namespace tarn

#endif  // TARN_OPS_MATMUL_PANELS_H_
