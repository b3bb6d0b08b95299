#include "ops/simd/quantization/byte_depthwise.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/quantization/byte_depthwise.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ops/simd/quantization/dot-inl.h"
#include "ops/simd/quantization/sum_output-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tarn::simd::HWY_NAMESPACE {
namespace {

// The channels that are staged together: kAcross vectors, of which the last may
// be short.
template <class Dot, int kAcross>
class Channels {
 public:
  Channels(const ByteDepthwise& job, int64_t first, int64_t count)
      : job_(job),
        first_(first),
        count_(count),
        width_(job.x.Extent(job.columns.size())),
        steps_(job.z.window * job.y.window * job.steps_per_row) {}

  void Convolve() const {
    const WindowAxis& y = job_.y;
    const int64_t slots = y.span();
    const int64_t row_bytes = width_ * kPixelBytes;
    const int64_t output_pitch = job_.output.stride * SizeOf(job_.output.dtype);
    // The ring holds the input rows before `next_row`; the oldest is in `slot`.
    int64_t next_row = y.Start(job_.rows.begin);
    int64_t slot = 0;
    for (int64_t row = job_.rows.begin; row < job_.rows.end; ++row) {
      next_row = std::max(next_row, y.Start(row));
      for (; next_row < y.Start(row) + slots; ++next_row) {
        for (int64_t z = 0; z < job_.z.window; ++z) {
          StageRow(job_.z.Start(job_.plane) + z * job_.z.dilation, next_row,
                   job_.ring + (z * slots + slot) * row_bytes);
        }
        if (++slot == slots) slot = 0;
      }
      const std::byte** source = job_.sources;
      for (int64_t z = 0; z < job_.z.window; ++z) {
        for (int64_t tap = 0; tap < y.window; ++tap) {
          const int64_t at = slot + tap * y.dilation;
          const std::byte* words =
              job_.ring +
              (z * slots + (at < slots ? at : at - slots)) * row_bytes;
          for (int64_t x = job_.x.window - 1; x >= 0; x -= Dot::kGroup) {
            *source++ = words + x * job_.x.dilation * kPixelBytes;
          }
        }
      }
      ConvolveRow(
          job_.output.At((row - job_.rows.begin) * job_.x.output, first_),
          output_pitch);
    }
  }

 private:
  static constexpr int kPixelBytes = kAcross * kVectorBytes;
  static constexpr int kDown = SumStorer<kAcross>::kDown;
  static constexpr int kStores = 2;  // Enough sums to hide their latency.

  HWY_INLINE void StageRow(int64_t plane, int64_t row, std::byte* to) const {
    const hn::Rebind<uint8_t, Ints> narrow;
    const IntVec flip = hn::Set(kInts, job_.flip);
    const IntVec padding = hn::Set(kInts, job_.padding);
    const int64_t left = job_.x.Start(job_.columns.begin);
    const int64_t dilation = job_.x.dilation;
    const int64_t pixel_stride = job_.input.pixel_stride;
    const int64_t last_lanes = count_ - (kAcross - 1) * kLanes;
    const int64_t width = width_;
    const int64_t begin = std::clamp<int64_t>(-left, 0, width);
    const int64_t end =
        plane < 0 || plane >= job_.z.input || row < 0 || row >= job_.y.input
            ? begin
            : std::clamp(job_.x.input - left, begin, width);
    const auto* const bytes = static_cast<const uint8_t*>(job_.input.data);
    const int64_t start = job_.input.Offset(plane, row, left) + first_;
    for (int64_t phase = 0; phase < dilation; ++phase) {
      IntVec words[kAcross];
      TARN_UNROLL
      for (int v = 0; v < kAcross; ++v) words[v] = hn::Zero(kInts);
      int64_t x = phase;
      const auto push = [&](auto pixel) HWY_ATTR {
        TARN_UNROLL
        for (int v = 0; v < kAcross; ++v) {
          if constexpr (Dot::kGroup == 1) {
            words[v] = hn::Xor(pixel(v), flip);
          } else {
            words[v] = hn::Xor3(hn::ShiftLeft<32 / Dot::kGroup>(words[v]),
                                pixel(v), flip);
          }
          hn::Store(
              words[v], kInts,
              reinterpret_cast<int32_t*>(to + x * kPixelBytes) + v * kLanes);
        }
        x += dilation;
      };
      const auto pad = [padding](int /*v*/) HWY_ATTR { return padding; };
      while (x < begin) push(pad);
      while (x < end) {
        const uint8_t* from = bytes + (start + x * pixel_stride);
        push([&](int v) HWY_ATTR {
          return hn::PromoteTo(kInts,
                               LoadUpTo(narrow, from + v * kLanes,
                                        v < kAcross - 1 ? kLanes : last_lanes));
        });
      }
      while (x < width) push(pad);
    }
  }

  // The last pixel stands in for those past it.
  HWY_INLINE void ConvolveRow(std::byte* output, int64_t pitch) const {
    const SumStorer<kAcross> storer(job_.output, first_, count_);
    const int32_t* const offsets = job_.offsets + first_;
    const int32_t* const filters = job_.weights + first_ * steps_;
    const std::byte* const* const sources = job_.sources;
    const int64_t steps = steps_;
    const int64_t last = job_.columns.size() - 1;
    const int64_t stride = job_.x.stride * kPixelBytes;
    for (int64_t x = 0; x <= last; x += kStores * kDown) {
      int64_t pixels[kStores * kDown];
      IntVec sums[kStores][4];
      TARN_UNROLL
      for (int i = 0; i < kStores * kDown; ++i)
        pixels[i] = std::min(x + i, last);
      TARN_UNROLL
      for (int i = 0; i < kStores * 4; ++i) {
        sums[i / 4][i % 4] = hn::LoadU(kInts, offsets + i % kAcross * kLanes);
      }
      int64_t step = 0;
      do {
        TARN_UNROLL
        for (int v = 0; v < kAcross; ++v) {
          const IntVec weights =
              hn::Load(kInts, filters + (v * steps + step) * kLanes);
          TARN_UNROLL
          for (int i = 0; i < kStores * kDown; ++i) {
            const auto* words = reinterpret_cast<const int32_t*>(
                sources[step] + pixels[i] * stride);
            Dot::Add(hn::Load(kInts, words + v * kLanes), weights,
                     sums[i / kDown][i % kDown * kAcross + v]);
          }
        }
      } while (++step < steps);
      TARN_UNROLL
      for (int s = 0; s < kStores; ++s) {
        std::byte* rows[kDown];
        TARN_UNROLL
        for (int i = 0; i < kDown; ++i)
          rows[i] = output + pixels[s * kDown + i] * pitch;
        storer.Store(sums[s], rows);
      }
    }
  }

  const ByteDepthwise& job_;
  int64_t first_;
  int64_t count_;
  int64_t width_;  // Of a staged row, in pixels.
  int64_t steps_;
};

// Takes the channels in the widest groups that they fill.
template <class Dot, int kAcross = kDepthwiseVectors>
HWY_NOINLINE void ConvolveFrom(const ByteDepthwise& job, int64_t channel) {
  constexpr int64_t kWidth = kAcross * kLanes;
  for (; job.channels.end - channel > kWidth - kLanes; channel += kWidth) {
    Channels<Dot, kAcross>(job, channel,
                           std::min(kWidth, job.channels.end - channel))
        .Convolve();
  }
  if constexpr (kAcross > 1) {
    if (channel < job.channels.end)
      ConvolveFrom<Dot, kAcross / 2>(job, channel);
  }
}

}  // namespace

void ConvolveBytes(const ByteDepthwise& job) {
  static_assert(PlainDot::kGroup == DepthwiseGroup(kIsa, DotProduct::kNone));
  if constexpr (kHasByteDot) {
    if (job.has_dot_product)
      return ConvolveFrom<ByteDot>(job, job.channels.begin);
  }
  ConvolveFrom<PlainDot>(job, job.channels.begin);
}

}  // namespace tarn::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tarn::simd {

void ConvolveDepthwise(const ByteDepthwise& job) {
  TARN_DISPATCH(ConvolveBytes)(job);
}

}  // namespace tarn::simd
#endif  // HWY_ONCE
