// Products of bf16 with sums in f32. A lane holds two neighbouring terms, the
// earlier in its low half, and one instruction of AVX-512 adds both products.
//
// The instructions are written in assembly, so that nothing else comes to need
// them. Their imitation follows Intel's manual, and gives the same bits where
// denormals are flushed.

#if defined(TARN_OPS_SIMD_MATMUL_BF16_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_MATMUL_BF16_TILE_INL_H_
#undef TARN_OPS_SIMD_MATMUL_BF16_TILE_INL_H_
#else
#define TARN_OPS_SIMD_MATMUL_BF16_TILE_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "engine/base/arithmetic.h"
#include "ops/simd/matmul/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

inline constexpr hn::RebindToUnsigned<Floats> kPairs;
using Pairs = hn::Vec<decltype(kPairs)>;

HWY_INLINE Pairs HighHalves(Pairs x) {
  return hn::And(x, hn::Set(kPairs, 0xFFFF0000));
}

// The nearest bf16, ties to even, in the high half of each lane.
HWY_INLINE Pairs RoundToBf16(Vec x) {
  const Pairs bits = hn::BitCast(kPairs, x);
  const Pairs is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(kPairs, 1));
  const Pairs rounded = hn::Add(hn::Add(bits, hn::Set(kPairs, 0x7FFF)), is_odd);
  const Pairs quiet = hn::Or(bits, hn::Set(kPairs, 0x400000));
  return HighHalves(
      hn::IfThenElse(hn::RebindMask(kPairs, hn::IsNaN(x)), quiet, rounded));
}

HWY_INLINE Pairs PairUp(Vec earlier, Vec later) {
  return hn::Or(hn::ShiftRight<16>(RoundToBf16(earlier)), RoundToBf16(later));
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

struct Bf16Instructions {
  // Two vectors of neighbouring terms.
  static HWY_INLINE Pairs Round(Vec first, Vec second) {
    Pairs pairs;
    asm("vcvtne2ps2bf16 %1, %2, %0"
        : "=v"(pairs.raw)
        : "v"(first.raw), "v"(second.raw));
    return pairs;
  }

  static HWY_INLINE void AddProducts(Pairs a, Pairs b, Vec& sum) {
    auto raw = sum.raw;  // GCC would keep the whole tile in memory.
    asm volatile("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
    sum.raw = raw;
  }
};

struct Bf16Imitation {
  static HWY_INLINE Pairs Round(Vec first, Vec second) {
    return PairUp(hn::ConcatEven(kFloats, second, first),
                  hn::ConcatOdd(kFloats, second, first));
  }

  static HWY_INLINE void AddProducts(Pairs a, Pairs b, Vec& sum) {
    sum = hn::MulAdd(hn::BitCast(kFloats, HighHalves(a)),
                     hn::BitCast(kFloats, HighHalves(b)), sum);
    sum = hn::MulAdd(hn::BitCast(kFloats, hn::ShiftLeft<16>(a)),
                     hn::BitCast(kFloats, hn::ShiftLeft<16>(b)), sum);
  }
};

// Writes whole vectors, with zeros past `count` terms.
template <class Bf16>
HWY_INLINE void RoundRun(const float* from, int64_t count, uint32_t* to) {
  for (; count >= 2 * kLanes; count -= 2 * kLanes) {
    hn::Store(Bf16::Round(hn::LoadU(kFloats, from),
                          hn::LoadU(kFloats, from + kLanes)),
              kPairs, to);
    from += 2 * kLanes;
    to += kLanes;
  }
  if (count == 0) return;
  const int64_t first = std::min<int64_t>(count, kLanes);
  hn::Store(Bf16::Round(LoadFirst(kFloats, from, first),
                        LoadFirst(kFloats, from + first, count - first)),
            kPairs, to);
}

// It rounds a again for each panel. That takes one instruction in sixty, and
// spares every tensor a copy in bf16.
template <class Bf16, int kRows, int kVectors>
class Bf16Tile : public Tile<float, kRows, kVectors> {
 public:
  static constexpr bool kGathers = false;

  static constexpr int64_t PanelBytes(int64_t depth) {
    return CeilDiv(depth, 2) * kVectors * sizeof(Pairs);
  }

  HWY_INLINE explicit Bf16Tile(const Job<float>& job) : Bf16Tile::Tile(job) {}

  HWY_INLINE void Accumulate(const std::byte* (&a)[kRows], int64_t depth,
                             const std::byte*& b, Prefetcher& prefetcher) {
    constexpr int64_t kTermsAtOnce = 256;
    HWY_ALIGN uint32_t pairs[kRows][kTermsAtOnce / 2];
    for (int64_t k = 0; k < depth; k += kTermsAtOnce) {
      const int64_t terms = std::min(kTermsAtOnce, depth - k);
      for (int r = 0; r < kRows; ++r) {
        RoundRun<Bf16>(reinterpret_cast<const float*>(a[r]) + k, terms,
                       pairs[r]);
      }
      for (int64_t i = 0; 2 * i < terms; ++i) {
        if (kRows == 1) PrefetchStream<kVectors * sizeof(Pairs)>(b);
        if (kRows > 1) prefetcher.Step();
        Pairs weights[kVectors];
        TARN_UNROLL
        for (int v = 0; v < kVectors; ++v, b += sizeof(Pairs))
          weights[v] = hn::LoadU(kPairs, reinterpret_cast<const uint32_t*>(b));
        TARN_UNROLL
        for (int r = 0; r < kRows; ++r) {
          const Pairs x = hn::Set(kPairs, pairs[r][i]);
          TARN_UNROLL
          for (int v = 0; v < kVectors; ++v)
            Bf16::AddProducts(x, weights[v], this->sums_[r][v]);
        }
      }
    }
  }
};

#endif

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_MATMUL_BF16_TILE_INL_H_
