// A tile of f32 for panels that fill AVX-512's vectors badly.
//
// Two neighbouring lanes sum one column: its even terms, and its odd ones. So a
// vector has only eight columns, and a load of a serves two terms. Those loads
// are what holds back a tile of a single vector.

#if defined(TARN_OPS_SIMD_MATMUL_PAIRED_TILE_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_MATMUL_PAIRED_TILE_INL_H_
#undef TARN_OPS_SIMD_MATMUL_PAIRED_TILE_INL_H_
#else
#define TARN_OPS_SIMD_MATMUL_PAIRED_TILE_INL_H_
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

#include "engine/base/arithmetic.h"
#include "ops/simd/matmul/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

// For `kHalves` times eight columns.
template <int kRows, int kHalves>
class PairedTile : public Tile<float, kRows, (kHalves + 1) / 2> {
 public:
  static constexpr bool kGathers = false;

  static constexpr int64_t PanelBytes(int64_t depth) {
    return CeilDiv(depth, 2) * kPairBytes;
  }

  HWY_INLINE explicit PairedTile(const Job<float>& job)
      : PairedTile::Tile(job) {
    TARN_UNROLL
    for (int i = 0; i < kRows * kHalves; ++i)
      pairs_[i / kHalves][i % kHalves] = hn::Zero(kFloats);
  }

  HWY_INLINE void Accumulate(const std::byte* (&a)[kRows], int64_t depth,
                             const std::byte*& b, Prefetcher& prefetcher) {
    int64_t k = 0;
    for (; k + 4 <= depth; k += 4) {
      TARN_UNROLL
      for (int u = 0; u < 4; u += 2) {
        prefetcher.Step();
        Step<2>(a, k + u, b);
      }
    }
    if ((depth & 2) != 0) Step<2>(a, k, b);
    if ((depth & 1) != 0) Step<1>(a, depth - 1, b);
  }

  HWY_INLINE void EndSums() {
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      TARN_UNROLL
      for (int h = 0; h < kHalves; h += 2) {
        const Vec lower = pairs_[r][h];
        const Vec upper = pairs_[r][h + 1 < kHalves ? h + 1 : h];
        Vec& sum = this->sums_[r][h / 2];
        sum = hn::Add(sum, hn::Add(hn::ConcatEven(kFloats, upper, lower),
                                   hn::ConcatOdd(kFloats, upper, lower)));
      }
    }
  }

 private:
  static constexpr int kPairBytes = (kHalves + 1) / 2 * 2 * sizeof(Vec);

  template <int kTerms>
  HWY_INLINE void Step(const std::byte* (&a)[kRows], int64_t k,
                       const std::byte*& b) {
    Vec weights[kHalves];
    TARN_UNROLL
    for (int h = 0; h < kHalves; ++h)
      weights[h] =
          hn::Load(kFloats, reinterpret_cast<const float*>(b) + h * kLanes);
    b += kPairBytes;
    TARN_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const float* terms = reinterpret_cast<const float*>(a[r]) + k;
      uint64_t bits = 0;
      hwy::CopyBytes<kTerms * sizeof(float)>(terms, &bits);
      const Vec x =
          kTerms == 1
              ? Vec{_mm512_maskz_broadcastss_ps(0x5555, _mm_load_ss(terms))}
              : hn::BitCast(kFloats,
                            hn::Set(hn::Repartition<uint64_t, Floats>(), bits));
      TARN_UNROLL
      for (int h = 0; h < kHalves; ++h) AddProduct(x, weights[h], pairs_[r][h]);
    }
  }

  Vec pairs_[kRows][kHalves];
};

#endif

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_MATMUL_PAIRED_TILE_INL_H_
