#include "ops/simd/pooling/arg_max.h"

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/pooling/arg_max.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

using pooling::ArgMaxWindow;
using pooling::ChannelSteps;

constexpr hn::RebindToSigned<Floats> kInts;

// Pools `count` channels from `first` on: at most a vector's worth, and with
// kAdjacent just that.
template <bool kAdjacent>
HWY_INLINE void ArgMaxOfVector(const ArgMaxWindow& window,
                               const ChannelSteps& steps, int64_t first,
                               int count) {
  // Lanes without a channel repeat the last.
  const auto channels = hn::Min(hn::Iota(kInts, 0), hn::Set(kInts, count - 1));
  const auto offsets =
      hn::Mul(channels, hn::Set(kInts, static_cast<int32_t>(steps.from)));
  Vec best = hn::Set(kFloats, -std::numeric_limits<float>::infinity());
  auto winner = hn::Zero(kInts);
  const auto& [depth, height, width] = window.axes;
  for (int64_t d = 0; d < depth.taps; ++d) {
    for (int64_t h = 0; h < height.taps; ++h) {
      const float* from = window.from + first * steps.from +
                          d * depth.from_step + h * height.from_step;
      auto number = hn::Set(
          kInts,
          static_cast<int32_t>(d * depth.number_step + h * height.number_step));
      for (int64_t w = 0; w < width.taps; ++w) {
        const float* at = from + w * width.from_step;
        const Vec tap = kAdjacent ? hn::LoadU(kFloats, at)
                                  : hn::GatherIndex(kFloats, at, offsets);
        const auto wins = hn::Or(hn::Gt(tap, best), hn::IsNaN(tap));
        best = hn::IfThenElse(wins, tap, best);
        winner = hn::IfThenElse(hn::RebindMask(kInts, wins), number, winner);
        number = hn::Add(number, hn::Set(kInts, width.number_step));
      }
    }
  }

  HWY_ALIGN float values[kLanes];
  HWY_ALIGN int32_t winners[kLanes];
  hn::StoreU(best, kFloats, kAdjacent ? window.values + first : values);
  hn::Store(winner, kInts, winners);
  // A copy, which an index that is stored cannot change.
  const ChannelSteps local = steps;
  const int64_t number = window.number + first * local.number;
  int64_t* indices = window.indices + first * local.indices;
  for (int i = 0; i < count; ++i) {
    if (!kAdjacent) window.values[(first + i) * local.values] = values[i];
    indices[i * local.indices] = number + i * local.number + winners[i];
  }
}

void ArgMax(const ArgMaxWindow& window, int64_t channels,
            const ChannelSteps& steps) {
  const bool adjacent =
      steps.from == 1 && steps.values == 1 && channels >= kLanes;
  for (int64_t first = 0; first < channels; first += kLanes) {
    if (adjacent) {
      ArgMaxOfVector<true>(window, steps, std::min(first, channels - kLanes),
                           kLanes);
    } else {
      ArgMaxOfVector<false>(
          window, steps, first,
          static_cast<int>(std::min<int64_t>(kLanes, channels - first)));
    }
  }
}

}  // namespace

pooling::ArgMaxFunction PoolingArgMax() { return ArgMax; }

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

pooling::ArgMaxFunction pooling::ArgMaxLoop() {
  return TARN_DISPATCH(PoolingArgMax)();
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
