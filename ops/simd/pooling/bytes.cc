#include "ops/simd/pooling/bytes.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/pooling/bytes.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// The last vector of channels overlaps the one before.
template <class D>
void MaxInVectors(D d, const pooling::ByteWindows w) {
  using T = hn::TFromD<D>;
  constexpr int64_t kWidth = hn::MaxLanes(D());
  if constexpr (kWidth > 1) {
    if (w.channels < kWidth) return MaxInVectors(hn::Half<D>(), w);
  }
  for (int64_t i = 0; i < w.count; ++i) {
    const T* window = reinterpret_cast<const T*>(w.from) + i * w.from_step;
    T* to = reinterpret_cast<T*>(w.to) + i * w.to_step;
    for (int64_t next = 0; next < w.channels; next += kWidth) {
      const int64_t c = std::min(next, w.channels - kWidth);
      auto largest = hn::LoadU(d, window + c + w.taps[0]);
#pragma GCC unroll 4
      for (const int64_t tap : w.taps.subspan(1)) {
        largest = hn::Max(largest, hn::LoadU(d, window + c + tap));
      }
      hn::StoreU(largest, d, to + c);
    }
  }
}

}  // namespace

void MaxOfByteWindows(const pooling::ByteWindows& windows) {
  if (windows.is_signed)
    return MaxInVectors(hn::ScalableTag<int8_t>(), windows);
  MaxInVectors(hn::ScalableTag<uint8_t>(), windows);
}

// A signed byte with its top bit flipped is 128 more.
int64_t SumBytes(const uint8_t* bytes, int64_t count, bool is_signed) {
  const hn::ScalableTag<uint8_t> d;
  const hn::ScalableTag<uint64_t> totals;
  const int64_t lanes = hn::Lanes(d);
  const int64_t shift = is_signed ? 128 : 0;
  auto total = hn::Zero(totals);
  int64_t at = 0;
  for (; at < count; at += lanes) {
    const auto some = count - at >= lanes
                          ? hn::LoadU(d, bytes + at)
                          : hn::LoadN(d, bytes + at, count - at);
    total = hn::Add(total, hn::SumsOf8(hn::Xor(some, hn::Set(d, shift))));
  }
  return static_cast<int64_t>(hn::ReduceSum(totals, total)) - shift * at;
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void pooling::MaxOfBytes(const ByteWindows& windows) {
  TARN_DISPATCH(MaxOfByteWindows)(windows);
}

int64_t pooling::SumOfBytes(const uint8_t* bytes, int64_t count,
                            bool is_signed) {
  return TARN_DISPATCH(SumBytes)(bytes, count, is_signed);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
