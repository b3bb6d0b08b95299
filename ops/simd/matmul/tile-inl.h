// A tile of float sums in registers, and the pass that it is part of.

#if defined(TARN_OPS_SIMD_MATMUL_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_MATMUL_TILE_INL_H_
#undef TARN_OPS_SIMD_MATMUL_TILE_INL_H_
#else
#define TARN_OPS_SIMD_MATMUL_TILE_INL_H_
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "ops/simd/math/reals-inl.h"
#include "ops/simd/matmul/by_lanes-inl.h"
#include "ops/simd/matmul/gemm.h"
#include "ops/simd/matmul/prefetcher.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

#if !HWY_ARCH_ARM_A64
// In an unrolled loop GCC lets sums wander between registers, and with sixteen
// of them it spills. This leaves it no choice.
HWY_INLINE void AddProduct(Vec a, Vec b, Vec& sum) {
#if HWY_TARGET <= HWY_AVX2 && HWY_COMPILER_GCC_ACTUAL
  auto raw = sum.raw;
  asm volatile("vfmadd231ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
  sum.raw = raw;
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

[[maybe_unused]] HWY_INLINE void AddProduct(HalfVec a, HalfVec b,
                                            HalfVec& sum) {
  sum = MulAdd(a, b, sum);
}
#else
template <class T>
struct LaneStep {
  static constexpr int kSteps = Reals<T>::kLanes;

  template <int kLane>
  static HWY_INLINE void Add(uint8x16_t a, uint8x16_t b, Vec& sum) {
    asm volatile("fmla %0.4s, %1.4s, %2.s[%3]"
                 : "+w"(sum.raw)
                 : "w"(b), "w"(a), "i"(kLane));
  }

  // This form reaches only the first sixteen registers.
  template <int kLane>
  static HWY_INLINE void Add(uint8x16_t a, uint8x16_t b, HalfVec& sum) {
    asm volatile(TARN_ALLOW_EXTENSIONS "fmla %0.8h, %1.8h, %2.h[%3]"
                 : "+w"(sum.bits.raw)
                 : "w"(b), "x"(a), "i"(kLane));
  }
};
#endif

// A pass, in the form that its tiles read fastest.
template <class T>
struct Job : TilePass {
  using R = Reals<T>;

  // Without masks, tiles that could stop within a vector are twice the code.
  static constexpr bool kEndsAnywhere = R::kTileIsa != Isa::kNeon;

  Job(const TilePass& pass, int vectors)
      : TilePass(pass),
        table(gemm->table),
        table_pitch(gemm->rows),
        padding(gemm->padding),
        row_offsets(gemm->row_offsets),
        run_offsets(gemm->run_offsets),
        gather(gemm->gather == nullptr ? nullptr : gemm->gather + first_k),
        skip((gemm->table_offset + (gather == nullptr ? first_k : 0)) *
             int64_t{sizeof(T)}),
        is_dense(table == nullptr && row_offsets == nullptr),
        a(table != nullptr ? nullptr
                           : static_cast<const std::byte*>(gemm->a) + skip),
        a_pitch(gemm->a_stride * int64_t{sizeof(T)}),
        stride(gemm->output.stride),
        residual_stride(gemm->output.residual_stride),
        has_high(gemm->output.activation.beta != kInfinity),
        low(R::Splat(gemm->output.activation.alpha)),
        high(R::Splat(gemm->output.activation.beta)) {
    TARN_UNROLL
    for (auto& vector : bias_vectors) vector = R::Zero();
    if (bias != nullptr) LoadColumns(bias, vectors, bias_vectors);
    if (slopes != nullptr) LoadColumns(slopes, vectors, slope_vectors);
  }

  void LoadColumns(const void* row, int vectors, typename R::Vector* to) const {
    const T* from = static_cast<const T*>(row);
    for (; vectors > 1; --vectors, from += R::kLanes) *to++ = R::Load(from);
    *to = R::LoadFirst(from, last_lanes);
  }

  int64_t lanes_at_end() const {
    return kEndsAnywhere ? last_lanes : R::kLanes;
  }

  // As in Gemm, but that `skip` and `a_pitch` count bytes, and `a` has skipped.
  const void* const* table;
  int64_t table_pitch;
  const void* padding;
  const int32_t* row_offsets;
  const int32_t* run_offsets;
  const int32_t* gather;
  int64_t skip;
  bool is_dense;
  const std::byte* a;
  int64_t a_pitch;

  int64_t first_row = 0;  // The one that `output` and `residual` point at.
  int64_t stride;
  int64_t residual_stride;
  bool has_high;
  typename R::Vector low;
  typename R::Vector high;
  typename R::Vector bias_vectors[kMaxTileVectors];
  typename R::Vector slope_vectors[kMaxTileVectors];
};

// Tiles that sum in other ways derive from this one, and hide some of its
// names.
template <class T, int kTileRows, int kTileVectors>
class Tile {
 public:
  using Element = T;
  using R = Reals<T>;
  using Vector = typename R::Vector;
  static constexpr int kRows = kTileRows;
  static constexpr int kVectors = kTileVectors;
  static constexpr bool kGathers = !R::kIsHalf;

  // What a run of so many terms takes of the panel.
  static constexpr int64_t PanelBytes(int64_t depth) {
    return depth * kVectors * sizeof(Vector);
  }

  HWY_INLINE explicit Tile(const Job<T>& job) {
    TARN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      TARN_UNROLL
      for (int r = 0; r < kRows; ++r) sums_[r][v] = job.bias_vectors[v];
    }
  }

#if HWY_ARCH_ARM_A64
  HWY_INLINE void Accumulate(const std::byte* (&a)[kRows], int64_t depth,
                             const std::byte*& b, Prefetcher& prefetcher) {
    const auto steps = static_cast<uint64_t>(depth);
    ByLanes<LaneStep<T>, kRows, kVectors>::Multiply(a, steps / R::kLanes, b,
                                                    prefetcher.ahead(), sums_);
    const uint64_t rest = steps % R::kLanes * sizeof(T);
    for (uint64_t at = 0; at != rest; at = Opaque(at + sizeof(T)))
      Step(a, at, b);
  }
#else
  HWY_INLINE void Accumulate(const std::byte* (&a)[kRows], int64_t depth,
                             const std::byte*& b, Prefetcher& prefetcher) {
    constexpr int kRowBytes = kVectors * sizeof(Vector);
    int64_t k = 0;
    for (; !R::kIsHalf && k + kDepthUnroll <= depth; k += kDepthUnroll) {
      if (kRows == 1) PrefetchStream<kDepthUnroll * kRowBytes>(b);
      TARN_UNROLL
      for (int u = 0; u < kDepthUnroll; ++u) {
        if (kRows > 1 && u * kCacheLine < kRowBytes) prefetcher.Step();
        Step(a, (k + u) * sizeof(T), b);
      }
    }
    for (; k < depth; ++k) Step(a, k * sizeof(T), b);
  }
#endif

  HWY_INLINE void Gather(const std::byte* (&a)[kRows], const int32_t* offsets,
                         int64_t depth, const std::byte*& b) {
    for (int64_t k = 0; k < depth; ++k)
      Step(a, offsets[k] * int64_t{sizeof(T)}, b);
  }

  // Follows the last Accumulate.
  HWY_INLINE void EndSums() {}

  HWY_INLINE void AddRows(const T* addend, int64_t stride, int64_t last_lanes) {
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r, addend = Opaque(addend + stride)) {
      TARN_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums_[r][v] = Add(
            sums_[r][v], v < kVectors - 1 ? R::Load(addend + v * R::kLanes)
                                          : R::LoadFirst(addend + v * R::kLanes,
                                                         last_lanes));
      }
    }
  }

  // Replaces each sum by `function(sum, vector's index)`.
  template <class Function>
  HWY_INLINE void Map(Function function) {
    TARN_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      TARN_UNROLL
      for (int r = 0; r < kRows; ++r) sums_[r][v] = function(sums_[r][v], v);
    }
  }

  HWY_INLINE void Store(T* to, int64_t stride, int64_t last_lanes) const {
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r, to = Opaque(to + stride)) {
      TARN_UNROLL
      for (int v = 0; v < kVectors - 1; ++v)
        R::Store(sums_[r][v], to + v * R::kLanes);
      R::StoreFirst(sums_[r][kVectors - 1], to + (kVectors - 1) * R::kLanes,
                    last_lanes);
    }
  }

 protected:
  Vector sums_[kRows][kVectors];

 private:
  // Multiplies the elements `at` bytes into the rows.
  HWY_INLINE void Step(const std::byte* (&a)[kRows], int64_t at,
                       const std::byte*& b) {
#if HWY_ARCH_ARM_A64
    uint8x16_t weights[kVectors];
    LoadEvenGroup(b, kVectors, weights);
    uint8x16_t x[kRows];
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r)
      x[r] = LoadFirstLane(reinterpret_cast<const T*>(a[r] + at));
    TARN_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      LaneStep<T>::template Add<0>(x[i / kVectors], weights[i % kVectors],
                                   sums_[i / kVectors][i % kVectors]);
    }
#else
    Vector weights[kVectors];
    TARN_UNROLL
    for (int v = 0; v < kVectors; ++v, b += sizeof(Vector))
      weights[v] = R::Load(reinterpret_cast<const T*>(b));
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Vector x = R::Broadcast(*reinterpret_cast<const T*>(a[r] + at));
      TARN_UNROLL
      for (int v = 0; v < kVectors; ++v) AddProduct(x, weights[v], sums_[r][v]);
    }
#endif
  }
};

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_MATMUL_TILE_INL_H_
