// The vocabulary of every Highway kernel: the float vector of the target being
// compiled, and loads and stores that stop at the end of a row.

#if defined(TARN_OPS_SIMD_VECTOR_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_VECTOR_INL_H_
#undef TARN_OPS_SIMD_VECTOR_INL_H_
#else
#define TARN_OPS_SIMD_VECTOR_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "ops/simd/dispatch.h"

// GCC keeps an array of vectors in registers only if every loop over it is
// unrolled.
#undef TARN_UNROLL
#define TARN_UNROLL _Pragma("GCC unroll 64")

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vec = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));
inline constexpr Isa kIsa = HWY_ARCH_ARM_A64         ? Isa::kNeon
                            : HWY_TARGET <= HWY_AVX3 ? Isa::kAvx512
                            : HWY_TARGET == HWY_AVX2 ? Isa::kAvx2
                                                     : Isa::kSse4;
inline constexpr int kRegisters = VectorRegisters(kIsa);
static_assert(kLanes == Lanes(kIsa));

// For a loop that takes the next `kBytes` from memory and does little with
// them. Processors' own prefetching leaves it short of their bandwidth.
template <int kBytes>
HWY_INLINE void PrefetchStream(const void* now) {
  constexpr int kAhead = 3072;
  TARN_UNROLL
  for (int line = 0; line < kBytes; line += 64)
    __builtin_prefetch(static_cast<const char*>(now) + kAhead + line);
}

// Whether a masked access of this lane size leaves the other lanes' memory
// untouched.
template <class T>
inline constexpr bool kHasMaskedAccess =
    HWY_TARGET <= HWY_AVX3 || (HWY_TARGET == HWY_AVX2 && sizeof(T) >= 4);

// The first `count` lanes, from 0 to all. The others are zero.
template <class D>
HWY_INLINE hn::Vec<D> LoadFirst(D d, const hn::TFromD<D>* from, int64_t count) {
  if constexpr (kHasMaskedAccess<hn::TFromD<D>>) {
    return hn::MaskedLoad(hn::FirstN(d, count), d, from);
  } else {
    constexpr int64_t kSize = hn::MaxLanes(D());
    if (count == kSize) return hn::LoadU(d, from);
    HWY_ALIGN hn::TFromD<D> lanes[kSize] = {};
    for (int64_t i = 0; i < count; ++i) lanes[i] = from[i];
    return hn::Load(d, lanes);
  }
}

template <class D>
HWY_INLINE void StoreFirst(hn::Vec<D> value, D d, hn::TFromD<D>* to,
                           int64_t count) {
  if constexpr (HWY_TARGET <= HWY_AVX3) {
    hn::BlendedStore(value, hn::FirstN(d, count), d, to);
  } else {
    constexpr int64_t kSize = hn::MaxLanes(D());
    // AVX2's masked store takes dozens of cycles on AMD cores.
    if (count == kSize) return hn::StoreU(value, d, to);
    HWY_ALIGN hn::TFromD<D> lanes[kSize];
    hn::Store(value, d, lanes);
    TARN_UNROLL
    for (int64_t i = 0; i < kSize - 1; ++i) {
      if (i < count) to[i] = lanes[i];
    }
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_VECTOR_INL_H_
