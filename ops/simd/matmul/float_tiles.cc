#include "ops/simd/matmul/float_tiles.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/matmul/float_tiles.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/matmul/bf16_tile-inl.h"
#include "ops/simd/matmul/output_rows-inl.h"
#include "ops/simd/matmul/paired_tile-inl.h"
#include "ops/simd/matmul/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// False if all of them are padding.
template <class T, int kRows>
HWY_INLINE bool FindRuns(const Job<T>& job, int64_t row, int64_t tap,
                         const std::byte* (&a)[kRows]) {
  if (HWY_LIKELY(job.is_dense)) {
    a[0] = job.a + row * job.a_pitch;
    TARN_UNROLL
    for (int r = 1; r < kRows; ++r) a[r] = a[r - 1] + job.a_pitch;
  } else if (job.table != nullptr) {
    const void* const* starts = Opaque(job.table + tap * job.table_pitch + row);
    if (HWY_UNLIKELY(starts[0] == job.padding) &&
        std::count(starts, starts + kRows, job.padding) == kRows) {
      return false;
    }
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r)
      a[r] = static_cast<const std::byte*>(starts[r]) + job.skip;
  } else {
    const std::byte* run = Opaque(job.a + job.run_offsets[tap]);
    const int32_t* offsets = Opaque(job.row_offsets + Opaque(row));
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) a[r] = run + offsets[r];
  }
  return true;
}

template <class T, int kRows, int kVectors>
HWY_INLINE void FinishTile(const Job<T>& job, int64_t row, T* to,
                           Tile<T, kRows, kVectors>& tile) {
  using Vector = typename Reals<T>::Vector;
  // Which taps were skipped depends on the threads, and may decide whether a
  // sum is 0 or -0. This makes both 0.
  if (job.padding != nullptr) {
    tile.Map([](Vector x, int)
                 TARN_INLINE_LAMBDA { return Add(x, Reals<T>::Zero()); });
  }
  // Adding the earlier passes last keeps each sum short, which f16 needs.
  if (job.continues) tile.AddRows(to, job.stride, job.lanes_at_end());
  if (job.residual != nullptr) {
    tile.AddRows(static_cast<const T*>(job.residual) +
                     (row - job.first_row) * job.residual_stride,
                 job.residual_stride, job.lanes_at_end());
  }
  if (job.clamps) {
    tile.Map([&](Vector x, int)
                 TARN_INLINE_LAMBDA { return AtLeast(x, job.low); });
    if (job.has_high) {
      tile.Map([&](Vector x, int)
                   TARN_INLINE_LAMBDA { return AtMost(x, job.high); });
    }
  } else if (job.slopes != nullptr) {
    tile.Map([&](Vector x, int v)
                 TARN_INLINE_LAMBDA { return PRelu(x, job.slope_vectors[v]); });
  }
  tile.Store(to, job.stride, job.lanes_at_end());
}

// Each part reads the job anew. Compilers would otherwise work out all that
// they can before the loop, and keep it on the stack.
template <class AnyTile, class T = typename AnyTile::Element>
HWY_NOINLINE void RunJob(Job<T>& job, int64_t row, int64_t end) {
  constexpr int kRows = AnyTile::kRows;
  Prefetcher prefetcher(job);
  const int64_t step = kRows * job.stride;
  T* to = static_cast<T*>(job.output) + (row - job.first_row) * job.stride;
  for (; row != end; row = Opaque(row + kRows), to = Opaque(to + step)) {
    AnyTile tile(Afresh(job));
    const std::byte* b = job.b;
    int64_t tap = job.first_tap;
    do {
      const Job<T>& now = Afresh(job);
      const std::byte* a[kRows];
      if (!FindRuns(now, row, tap, a)) {
        b += AnyTile::PanelBytes(now.depth);
      } else if (!AnyTile::kGathers || now.gather == nullptr) {
        tile.Accumulate(a, now.depth, b, prefetcher);
      } else {
        tile.Gather(a, now.gather, now.depth, b);
      }
    } while (++tap != job.end_tap);
    prefetcher.EndTile();
    tile.EndSums();
    FinishTile(Afresh(job), row, to, tile);
  }
  prefetcher.SaveIn(job);
}

template <class T>
using JobLoop = void (*)(Job<T>& job, int64_t row, int64_t end);

// Rows that end within a vector go through rows that do not.
template <class T>
HWY_NOINLINE void RunInWholeVectors(JobLoop<T> loop, int tile_rows, int vectors,
                                    Job<T>& job, int64_t row, int64_t end) {
  using R = Reals<T>;
  constexpr int kTilesAtOnce = 4;
  constexpr int kWidth = kMaxTileVectors * R::kLanes;
  HWY_ALIGN T sums[kTilesAtOnce * kMaxTileRows * kWidth];
  HWY_ALIGN T addends[kTilesAtOnce * kMaxTileRows * kWidth];
  T* const output = static_cast<T*>(std::exchange(job.output, sums));
  const T* const residual = static_cast<const T*>(job.residual);
  if (residual != nullptr) job.residual = addends;
  const int64_t stride = std::exchange(job.stride, kWidth);
  const int64_t residual_stride = std::exchange(job.residual_stride, kWidth);
  for (int64_t rows = 0; row < end; row += rows) {
    rows = std::min<int64_t>(kTilesAtOnce * tile_rows, end - row);
    const auto copy = [&](const T* from, int64_t from_stride, T* to,
                          int64_t to_stride, bool pads) HWY_ATTR {
      for (int v = 0; v < vectors; ++v, from += R::kLanes, to += R::kLanes) {
        const int64_t lanes = v < vectors - 1 ? R::kLanes : job.last_lanes;
        const T* source = from;
        T* target = to;
        for (int64_t r = 0; r < rows && lanes == R::kLanes; ++r)
          R::StoreAndStep(R::LoadAndStep(source, from_stride), target,
                          to_stride);
        for (int64_t r = 0; r < rows && lanes < R::kLanes; ++r) {
          if (pads) {
            R::Store(R::LoadFirst(from + r * from_stride, lanes),
                     to + r * to_stride);
          } else {
            R::StoreFirst(R::Load(from + r * from_stride), to + r * to_stride,
                          lanes);
          }
        }
      }
    };
    if (job.continues) copy(output + row * stride, stride, sums, kWidth, true);
    if (residual != nullptr) {
      copy(residual + row * residual_stride, residual_stride, addends, kWidth,
           true);
    }
    job.first_row = row;
    loop(job, row, row + rows);
    copy(sums, kWidth, output + row * stride, stride, false);
  }
}

template <class T>
HWY_NOINLINE void RunPass(JobLoop<T> loop, int tile_rows, int vectors,
                          TilePass& pass, int64_t row, int64_t tiles) {
  Job<T> job(pass, vectors);
  const int64_t end = row + tiles * tile_rows;
  if (job.lanes_at_end() == pass.last_lanes) {
    loop(job, row, end);
  } else {
    RunInWholeVectors(loop, tile_rows, vectors, job, row, end);
  }
  Prefetcher(job).SaveIn(pass);
}

template <class AnyTile>
void RunTiles(TilePass& pass, int64_t row, int64_t tiles) {
  RunPass<typename AnyTile::Element>(RunJob<AnyTile>, AnyTile::kRows,
                                     AnyTile::kVectors, pass, row, tiles);
}

// A kind of tiles has their type, their shapes, and the loop for each.
template <class T>
struct PlainTiles {
  using Element = T;
  static constexpr TileShape kShape =
      Reals<T>::kIsHalf ? kF16TileShape : F32TileShape(Reals<T>::kTileIsa);
  template <int kRows, int kVectors>
  static constexpr TileLoops::Tiles kLoop = RunTiles<Tile<T, kRows, kVectors>>;
};

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
template <class Bf16>
struct Bf16Tiles {
  using Element = float;
  static constexpr TileShape kShape = F32TileShape(kIsa);
  template <int kRows, int kVectors>
  static constexpr TileLoops::Tiles kLoop =
      RunTiles<Bf16Tile<Bf16, kRows, kVectors>>;
};

template <int kRows, int kVectors>
void RunPairedTiles(TilePass& pass, int64_t row, int64_t tiles) {
  if (kVectors == 1 && pass.last_lanes > kLanes / 2)
    return RunTiles<PairedTile<kRows, 2>>(pass, row, tiles);
  RunTiles<PairedTile<kRows, 2 * kVectors - 1>>(pass, row, tiles);
}

struct PairedTiles {
  using Element = float;
  static constexpr TileShape kShape = kPairedTileShape;
  template <int kRows, int kVectors>
  static constexpr TileLoops::Tiles kLoop = RunPairedTiles<kRows, kVectors>;
};
#endif

template <class Kind, int kIndex>
constexpr TileLoops::Tiles TilesAt() {
  constexpr int kVectors = kIndex / kMaxTileRows + 1;
  constexpr int kRows = kIndex % kMaxTileRows + 1;
  if constexpr (kRows <= Kind::kShape.rows[kVectors - 1]) {
    return Kind::template kLoop<kRows, kVectors>;
  }
  return nullptr;
}

template <class Kind, int... kIndex>
constexpr TileLoops MakeLoops(std::integer_sequence<int, kIndex...> /*all*/) {
  return {{TilesAt<Kind, kIndex>()...}, ActivateOutput<typename Kind::Element>};
}

template <class Kind>
constexpr TileLoops kLoopsOf = MakeLoops<Kind>(
    std::make_integer_sequence<int, kMaxTileVectors * kMaxTileRows>());

}  // namespace

constexpr TileLoops kF32Loops = kLoopsOf<PlainTiles<float>>;
#if HWY_TARGET == HWY_STATIC_TARGET
constexpr TileLoops kF16Loops = kLoopsOf<PlainTiles<Float16>>;
#endif

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
constexpr TileLoops kPairedLoops = kLoopsOf<PairedTiles>;
constexpr TileLoops kBf16Loops = kLoopsOf<Bf16Tiles<Bf16Instructions>>;
constexpr TileLoops kImitatedBf16Loops = kLoopsOf<Bf16Tiles<Bf16Imitation>>;
#else
// A plan for AVX-512 can be made anywhere, but it never runs on these.
constexpr TileLoops kPairedLoops = {};
constexpr TileLoops kBf16Loops = {};
constexpr TileLoops kImitatedBf16Loops = {};
#endif

void PairUpRows(const float* rows, int64_t count, int64_t width, void* to) {
  auto* pairs = static_cast<uint32_t*>(to);
  for (; count > 0; count -= 2, rows += 2 * width) {
    for (int64_t column = 0; column < width;
         column += kLanes, pairs += kLanes) {
      hn::StoreU(PairUp(hn::LoadU(kFloats, rows + column),
                        hn::LoadU(kFloats, rows + width + column)),
                 kPairs, pairs);
    }
  }
}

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

const TileLoops& F16TileLoops() { return HWY_STATIC_DISPATCH(kF16Loops); }

const TileLoops& PairedTileLoops() {
  return *TARN_COPY_FOR(Isa::kAvx512, kPairedLoops);
}

const TileLoops& Bf16TileLoops() {
  return HostHas(HalfMath::kBf16)
             ? *TARN_COPY_FOR(Isa::kAvx512, kBf16Loops)
             : *TARN_COPY_FOR(Isa::kAvx512, kImitatedBf16Loops);
}

void PairUpBf16(const float* rows, int64_t count, int64_t width, void* to) {
  TARN_DISPATCH(PairUpRows)(rows, count, width, to);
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
