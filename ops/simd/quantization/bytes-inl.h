// Vectors of integers, and the rounding of floats to bytes.

#if defined(TARN_OPS_SIMD_QUANTIZATION_BYTES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef TARN_OPS_SIMD_QUANTIZATION_BYTES_INL_H_
#undef TARN_OPS_SIMD_QUANTIZATION_BYTES_INL_H_
#else
#define TARN_OPS_SIMD_QUANTIZATION_BYTES_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "ops/activation/byte_range.h"
#include "ops/simd/math/math-inl.h"
#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {

using Ints = hn::RebindToSigned<Floats>;
using Shorts = hn::Repartition<int16_t, Floats>;
using Bytes = hn::Repartition<uint8_t, Floats>;
using IntVec = hn::Vec<Ints>;
using ByteVec = hn::Vec<Bytes>;
inline constexpr Ints kInts;
inline constexpr Shorts kShorts;
inline constexpr Bytes kBytes;
inline constexpr int kVectorBytes = sizeof(ByteVec);

// Up to a vector. A whole one needs no mask.
template <class D>
HWY_INLINE hn::Vec<D> LoadUpTo(D d, const hn::TFromD<D>* from, int64_t count) {
  constexpr int64_t kSize = hn::MaxLanes(D());
  return count >= kSize ? hn::LoadU(d, from) : hn::LoadN(d, from, count);
}

template <class D>
HWY_INLINE void StoreUpTo(hn::Vec<D> value, D d, hn::TFromD<D>* to,
                          int64_t count) {
  constexpr int64_t kSize = hn::MaxLanes(D());
  if (count >= kSize) return hn::StoreU(value, d, to);
  hn::StoreN(value, d, to, count);
}

// ByteRange::Round of four vectors at once.
class ByteRounder {
 public:
  HWY_INLINE explicit ByteRounder(const ByteRange& range) {
    const int shift = range.is_signed ? kSignShift : 0;
    flip_ = hn::Set(kBytes, shift);
    zero_point_ = hn::Set(kShorts, range.zero_point + shift);
    float_bound_ = Splat(static_cast<float>(
        (HWY_ARCH_ARM_A64 ? range.low : range.high) - range.zero_point));
    byte_bound_ =
        hn::Set(kBytes, (HWY_ARCH_ARM_A64 ? range.high : range.low) + shift);
  }

  // Each block of 16 bytes comes from the same block of a, b, c and d in turn.
  HWY_INLINE ByteVec ByBlocks(Vec a, Vec b, Vec c, Vec d) const {
    const ByteVec bytes =
        hn::ReorderDemote2To(kBytes, ToShorts(a, b), ToShorts(c, d));
    return hn::Xor(HWY_ARCH_ARM_A64 ? hn::Min(bytes, byte_bound_)
                                    : hn::Max(bytes, byte_bound_),
                   flip_);
  }

  // All of a, then all of b, c and d.
  HWY_INLINE ByteVec InOrder(Vec a, Vec b, Vec c, Vec d) const {
    const ByteVec bytes = ByBlocks(a, b, c, d);
#if HWY_MAX_BYTES == 16 || HWY_ARCH_ARM_A64
    return bytes;
#else
    HWY_ALIGN static constexpr int32_t kOfTwoBlocks[] = {0, 4, 1, 5,
                                                         2, 6, 3, 7};
    HWY_ALIGN static constexpr int32_t kOfFourBlocks[] = {
        0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    const auto order =
        hn::SetTableIndices(kInts, kLanes == 8 ? kOfTwoBlocks : kOfFourBlocks);
    return hn::BitCast(kBytes,
                       hn::TableLookupLanes(hn::BitCast(kInts, bytes), order));
#endif
  }

 private:
  // x86 converts NaN and all that overflows to the lowest integer; Arm
  // saturates, but takes NaN to 0. So each needs one bound before, and can
  // leave the other to the bytes.
  HWY_INLINE IntVec ToInts(Vec x) const {
#if HWY_ARCH_ARM_A64
    return IntVec(vcvtnq_s32_f32(vmaxnmq_f32(x.raw, float_bound_.raw)));
#elif HWY_TARGET <= HWY_AVX3
    return {_mm512_cvtps_epi32(AtMost(x, float_bound_).raw)};
#elif HWY_TARGET == HWY_AVX2
    return {_mm256_cvtps_epi32(AtMost(x, float_bound_).raw)};
#else
    return {_mm_cvtps_epi32(AtMost(x, float_bound_).raw)};
#endif
  }

  HWY_INLINE hn::Vec<Shorts> ToShorts(Vec a, Vec b) const {
    return hn::SaturatedAdd(hn::ReorderDemote2To(kShorts, ToInts(a), ToInts(b)),
                            zero_point_);
  }

  ByteVec flip_;
  hn::Vec<Shorts> zero_point_;
  Vec float_bound_;
  ByteVec byte_bound_;
};

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TARN_OPS_SIMD_QUANTIZATION_BYTES_INL_H_
