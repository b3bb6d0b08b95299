#include "ops/simd/matmul/f32_tiles.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/matmul/f32_tiles.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/math/activation-inl.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

constexpr TileShape kShape = F32TileShape(kIsa);
constexpr int kCacheLine = 64;

// In an unrolled loop GCC lets sums wander between registers, and with sixteen
// of them it spills. This leaves it no choice.
HWY_INLINE void AddProduct(Vec a, Vec b, Vec& sum) {
#if HWY_TARGET <= HWY_AVX2 && HWY_COMPILER_GCC_ACTUAL
  asm volatile("vfmadd231ps %2, %1, %0"
               : "+v"(sum.raw)
               : "v"(a.raw), "v"(b.raw));
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

template <int kRows, int kVectors>
class Tile {
 public:
  HWY_INLINE Tile(const TilePass& pass, int64_t row) {
    TARN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const Vec bias = pass.bias == nullptr ? hn::Zero(kFloats)
                                            : LoadColumns(pass, pass.bias, v);
      TARN_UNROLL
      for (int r = 0; r < kRows; ++r) sums_[r][v] = bias;
    }
    if (pass.continues) Add(pass, pass.output, pass.gemm->output.stride, row);
  }

  HWY_INLINE void Accumulate(const float* const (&a)[kRows], int64_t depth,
                             const float*& b, const std::byte*& prefetch,
                             int64_t prefetch_step) {
    constexpr int kLines = CeilDiv(kVectors * sizeof(Vec), kCacheLine);
    int64_t k = 0;
#if HWY_ARCH_ARM_A64
    for (; k + kLanes <= depth;
         k += kLanes, prefetch += kLines * prefetch_step) {
      if (kRows == 1) PrefetchStream<kLanes * kVectors * sizeof(Vec)>(b);
      if (kRows > 1) __builtin_prefetch(prefetch, 0, 2);
      Vec x[kRows];
      TARN_UNROLL
      for (int r = 0; r < kRows; ++r) x[r] = hn::LoadU(kFloats, a[r] + k);
      StepByLane<0>(x, b);
      StepByLane<1>(x, b);
      StepByLane<2>(x, b);
      StepByLane<3>(x, b);
    }
#else
    for (; k + kDepthUnroll <= depth; k += kDepthUnroll) {
      if (kRows == 1) PrefetchStream<kDepthUnroll * kVectors * sizeof(Vec)>(b);
      TARN_UNROLL
      for (int u = 0; u < kDepthUnroll; ++u) {
        if (kRows > 1 && u < kLines) {
          __builtin_prefetch(prefetch, 0, 2);
          prefetch += prefetch_step;
        }
        Step(a, k + u, b);
      }
    }
#endif
    for (; k < depth; ++k) Step(a, k, b);
  }

  HWY_INLINE void Gather(const float* const (&a)[kRows], const int32_t* offsets,
                         int64_t depth, const float*& b) {
    for (int64_t k = 0; k < depth; ++k) Step(a, offsets[k], b);
  }

  HWY_INLINE void Store(const TilePass& pass, int64_t row) {
    const OutputRows& rows = pass.gemm->output;
    if (pass.residual != nullptr) {
      Add(pass, pass.residual, rows.residual_stride, row);
    }
    if (pass.clamps) {
      const Vec low = Splat(rows.activation.alpha);
      const Vec high = Splat(rows.activation.beta);
      TARN_UNROLL
      for (int r = 0; r < kRows; ++r) {
        TARN_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          sums_[r][v] = Within(sums_[r][v], low, high);
        }
      }
    } else if (pass.slopes != nullptr) {
      TARN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Vec slopes = LoadColumns(pass, pass.slopes, v);
        TARN_UNROLL
        for (int r = 0; r < kRows; ++r)
          sums_[r][v] = PRelu(sums_[r][v], slopes);
      }
    }
    const int64_t stride = rows.stride;
    const int64_t last_lanes = pass.last_lanes;
    float* to = pass.output + row * stride;
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r, to += stride) {
      TARN_UNROLL
      for (int v = 0; v < kVectors - 1; ++v) {
        hn::StoreU(sums_[r][v], kFloats, to + v * kLanes);
      }
      StoreFirst(sums_[r][kVectors - 1], kFloats, to + (kVectors - 1) * kLanes,
                 last_lanes);
    }
  }

 private:
  static HWY_INLINE Vec LoadColumns(const TilePass& pass, const float* row,
                                    int v) {
    if (v < kVectors - 1) return hn::LoadU(kFloats, row + v * kLanes);
    return LoadFirst(kFloats, row + v * kLanes, pass.last_lanes);
  }

  HWY_INLINE void Add(const TilePass& pass, const float* matrix, int64_t stride,
                      int64_t row) {
    const float* addend = matrix + row * stride;
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r, addend += stride) {
      TARN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums_[r][v] = hn::Add(sums_[r][v], LoadColumns(pass, addend, v));
      }
    }
  }

  HWY_INLINE void Step(const float* const (&a)[kRows], int64_t k,
                       const float*& b) {
    Vec weights[kVectors];
    TARN_UNROLL
    for (int v = 0; v < kVectors; ++v, b += kLanes) {
      weights[v] = hn::Load(kFloats, b);
    }
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Vec x = Splat(a[r][k]);
      TARN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        AddProduct(x, weights[v], sums_[r][v]);
      }
    }
  }

#if HWY_ARCH_ARM_A64
  template <int kLane>
  HWY_INLINE void StepByLane(const Vec (&x)[kRows], const float*& b) {
    TARN_UNROLL
    for (int v = 0; v < kVectors; ++v, b += kLanes) {
      const Vec weights = hn::Load(kFloats, b);
      TARN_UNROLL
      for (int r = 0; r < kRows; ++r) {
        Vec& sum = sums_[r][v];
        sum.raw = vfmaq_laneq_f32(sum.raw, weights.raw, x[r].raw, kLane);
      }
    }
  }
#endif

  Vec sums_[kRows][kVectors];
};

template <int kRows, int kVectors>
void RunTiles(TilePass& pass, int64_t row, int64_t tiles) {
  const Gemm& gemm = *pass.gemm;
  const std::byte* prefetch = pass.prefetch;
  const int64_t skip =
      gemm.table_offset + (gemm.gather == nullptr ? pass.first_k : 0);
  for (; tiles > 0; --tiles, row += kRows) {
    Tile<kRows, kVectors> tile(pass, row);
    const auto* b = reinterpret_cast<const float*>(pass.b);
    for (int64_t tap = pass.first_tap; tap < pass.end_tap; ++tap) {
      const float* a[kRows];
      if (gemm.table == nullptr) {
        TARN_UNROLL
        for (int r = 0; r < kRows; ++r) {
          a[r] = static_cast<const float*>(gemm.a) + (row + r) * gemm.a_stride +
                 skip;
        }
      } else {
        const void* const* starts = gemm.table + tap * gemm.rows + row;
        TARN_UNROLL
        for (int r = 0; r < kRows; ++r) {
          a[r] = static_cast<const float*>(starts[r]) + skip;
        }
      }
      if (gemm.gather == nullptr) {
        tile.Accumulate(a, pass.depth, b, prefetch, pass.prefetch_step);
      } else {
        tile.Gather(a, gemm.gather + pass.first_k, pass.depth, b);
      }
    }
    tile.Store(pass, row);
  }
  pass.prefetch = prefetch;
}

template <int kIndex>
constexpr TileLoops::Tiles TilesAt() {
  constexpr int kVectors = kIndex / kMaxTileRows + 1;
  constexpr int kRows = kIndex % kMaxTileRows + 1;
  if constexpr (kRows <= kShape.rows[kVectors - 1]) {
    return RunTiles<kRows, kVectors>;
  }
  return nullptr;
}

void Finish(const OutputRows& y, int64_t rows, int64_t columns) {
  ActivateRows(y.activation, y.data, y.stride, y.data, y.stride, rows, columns);
}

template <int... kIndex>
constexpr TileLoops MakeLoops(std::integer_sequence<int, kIndex...> /*all*/) {
  return {{TilesAt<kIndex>()...}, Finish};
}

}  // namespace

constexpr TileLoops kF32Loops = MakeLoops(
    std::make_integer_sequence<int, kMaxTileVectors * kMaxTileRows>());

void ScalePanel(float* panel, int64_t rows, int64_t width, int64_t filled,
                const float* scales) {
  const int64_t first = scales == nullptr ? filled / kLanes * kLanes : 0;
  for (int64_t column = first; column < width; column += kLanes) {
    const int64_t lanes = std::clamp<int64_t>(filled - column, 0, kLanes);
    const Vec scale = scales == nullptr
                          ? Splat(1)
                          : LoadFirst(kFloats, scales + column, lanes);
    const auto real = hn::FirstN(kFloats, lanes);
    for (int64_t row = 0; row < rows; ++row) {
      float* at = panel + row * width + column;
      hn::Store(hn::IfThenElseZero(real, hn::Mul(hn::Load(kFloats, at), scale)),
                kFloats, at);
    }
  }
}

void WidenPanel(const void* rows, int64_t count, int64_t width,
                const float* scales, float* to) {
  const hn::Rebind<int8_t, Floats> bytes;
  const hn::RebindToSigned<Floats> ints;
  for (int64_t column = 0; column < width; column += kLanes) {
    const Vec scale = hn::LoadU(kFloats, scales + column);
#pragma GCC unroll 4
    for (int64_t at = column; at < count * width; at += width) {
      const auto weights = hn::PromoteTo(
          ints, hn::LoadU(bytes, static_cast<const int8_t*>(rows) + at));
      hn::Store(hn::Mul(hn::ConvertTo(kFloats, weights), scale), kFloats,
                to + at);
    }
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

const TileLoops& F32TileLoops(Isa isa) {
  return *TARN_COPY_FOR(isa, kF32Loops);
}

void FinishF32Panel(Isa isa, float* panel, int64_t rows, int64_t width,
                    int64_t filled, const float* scales) {
  TARN_DISPATCH_FOR(isa, ScalePanel)(panel, rows, width, filled, scales);
}

void WidenI8Panel(const void* rows, int64_t count, int64_t width,
                  const float* scales, float* to) {
  TARN_DISPATCH(WidenPanel)(rows, count, width, scales, to);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
