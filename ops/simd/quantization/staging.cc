#include "ops/simd/quantization/staging.h"

#include "engine/base/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/quantization/staging.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/quantization/bytes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

using SixteenBytes = hn::FixedTag<uint8_t, kStagingSlack>;

template <bool kWidens, class D>
HWY_INLINE void Put(D d, hn::Vec<D> bytes, std::byte* run, int64_t at) {
  if constexpr (kWidens) {
    const hn::Repartition<uint16_t, D> wide;
    auto* to = reinterpret_cast<uint16_t*>(run) + at;
    hn::StoreU(hn::PromoteLowerTo(wide, bytes), wide, to);
    hn::StoreU(hn::PromoteUpperTo(wide, bytes), wide, to + hn::Lanes(wide));
  } else {
    hn::StoreU(bytes, d, reinterpret_cast<uint8_t*>(run) + at);
  }
}

// For runs of a vector or more. The last vector overlaps the one before.
// `runs` comes by value, as stores of bytes could alias a reference.
template <bool kWidens, class D>
void StageLong(D d, const ByteRuns runs, uint8_t flip) {
  const auto flips = hn::Set(d, flip);
  const int64_t lanes = hn::Lanes(d);
  const int64_t last = runs.length - lanes;
  const auto* from = reinterpret_cast<const uint8_t*>(runs.from);
  for (int64_t i = 0; i < runs.count; ++i, from += runs.from_step) {
    std::byte* to = runs.to + i * runs.to_step;
    for (int64_t at = 0; at < last; at += lanes) {
      Put<kWidens>(d, hn::Xor(hn::LoadU(d, from + at), flips), to, at);
    }
    Put<kWidens>(d, hn::Xor(hn::LoadU(d, from + last), flips), to, last);
  }
}

// Takes a whole vector of each run, but for those so near the end that this
// would read past it.
template <bool kWidens>
void StageShort(const ByteRuns runs, uint8_t flip) {
  const SixteenBytes d;
  const auto flips = hn::Set(d, flip);
  const auto* from = reinterpret_cast<const uint8_t*>(runs.from);
  int64_t readable = (runs.count - 1) * runs.from_step + runs.length;
  for (int64_t i = 0; i < runs.count; ++i) {
    Put<kWidens>(d, hn::Xor(LoadUpTo(d, from, readable), flips),
                 runs.to + i * runs.to_step, 0);
    from += runs.from_step;
    readable -= runs.from_step;
  }
}

template <bool kWidens>
void Stage(const ByteRuns& runs, uint8_t flip) {
  if (runs.length >= kVectorBytes)
    return StageLong<kWidens>(kBytes, runs, flip);
  if (runs.length >= kStagingSlack) {
    return StageLong<kWidens>(SixteenBytes(), runs, flip);
  }
  StageShort<kWidens>(runs, flip);
}

}  // namespace

void StageBytes(const ByteRuns& runs, uint8_t flip) {
  Stage<false>(runs, flip);
}
void StageShorts(const ByteRuns& runs, uint8_t flip) {
  Stage<true>(runs, flip);
}

// The upper byte of an i16 is zero, so all types are summed as bytes.
void SumRowsOfBytes(DType dtype, const Gemm& a, int32_t* sums) {
  const hn::Repartition<uint64_t, Bytes> totals;
  const int64_t shift = dtype == DType::kI8 ? kSignShift : 0;
  const ByteVec flips = hn::Set(kBytes, shift);
  const int64_t bytes = a.depth * SizeOf(dtype);
  // The lanes past a run are flipped too.
  const int64_t excess = shift * a.taps * RoundUp(bytes, kVectorBytes);
  for (int64_t row = 0; row < a.rows; ++row) {
    auto total = hn::Zero(totals);
    for (int64_t run = 0; run < a.taps; ++run) {
      const auto* from = static_cast<const uint8_t*>(a.a) + a.row_offsets[row] +
                         a.run_offsets[run];
      for (int64_t at = 0; at < bytes; at += kVectorBytes) {
        total = hn::Add(
            total, hn::SumsOf8(hn::Xor(LoadUpTo(kBytes, from + at, bytes - at),
                                       flips)));
      }
    }
    sums[row] = static_cast<int32_t>(hn::ReduceSum(totals, total) - excess);
  }
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

StageFunction StagerFor(DType to) {
  return to == DType::kI16 ? TARN_DISPATCH(StageShorts)
                           : TARN_DISPATCH(StageBytes);
}

void SumRows(DType dtype, const Gemm& a, int32_t* sums) {
  TARN_DISPATCH(SumRowsOfBytes)(dtype, a, sums);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
