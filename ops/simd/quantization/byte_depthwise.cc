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

// Outputs that share each load of weights.
constexpr int kPixels = 8;

// Where a tile's output pixel finds its window, and where it goes, in bytes.
struct Pixel {
  int64_t window;
  int64_t output;
};

template <int kGroup, bool kWholeVector>
void StageWords(const ByteDepthwise& job, int64_t channel, int64_t lanes) {
  const hn::Rebind<uint8_t, Ints> narrow;
  const IntVec flip = hn::Set(kInts, job.flip);
  const IntVec padding = hn::Set(kInts, job.padding);
  const int64_t left = job.x.Start(job.columns.begin);
  const int64_t top = job.y.Start(job.rows.begin);
  const int64_t width = job.x.Extent(job.columns.size());
  const int64_t height = job.y.Extent(job.rows.size());
  const int64_t dilation = job.x.dilation;
  const int64_t pixel_stride = job.input.pixel_stride;
  const int64_t begin = std::clamp<int64_t>(-left, 0, width);
  const int64_t end = std::clamp(job.x.input - left, begin, width);
  for (int64_t row = 0; row < height; ++row) {
    const bool is_inside = top + row >= 0 && top + row < job.y.input;
    int32_t* words = job.staged + row * job.staged_width * kLanes;
    const auto* bytes = static_cast<const uint8_t*>(job.input.data);
    const int64_t first = job.input.Offset(0, top + row, left) + channel;
    for (int64_t phase = 0; phase < dilation; ++phase) {
      IntVec word = hn::Zero(kInts);
      int64_t x = phase;
      const auto push = [&](IntVec pixel) HWY_ATTR {
        if constexpr (kGroup == 1) {
          word = hn::Xor(pixel, flip);
        } else {
          word = hn::Xor3(hn::ShiftLeft<32 / kGroup>(word), pixel, flip);
        }
        hn::Store(word, kInts, words + x * kLanes);
        x += dilation;
      };
      if (is_inside) {
        while (x < begin) push(padding);
#pragma GCC unroll 2
        while (x < end) {
          const uint8_t* from = bytes + (first + x * pixel_stride);
          push(hn::PromoteTo(kInts, kWholeVector
                                        ? hn::LoadU(narrow, from)
                                        : hn::LoadN(narrow, from, lanes)));
        }
      }
      while (x < width) push(padding);
    }
  }
}

template <class Dot>
void ConvolveStaged(const ByteDepthwise& job, const Pixel* pixels,
                    int64_t count, int64_t channel, int64_t lanes) {
  const SumStorer<1> storer(job.output, channel, lanes);
  const IntVec offsets = hn::LoadU(kInts, job.offsets + channel);
  const std::span<const int32_t> steps = job.steps;
  const int32_t* const filter = job.weights + channel * std::ssize(steps);
  const auto* const staged = reinterpret_cast<const std::byte*>(job.staged);
  std::byte* const output = job.output.At(0, channel);
  for (const Pixel* end = pixels + count; pixels < end; pixels += kPixels) {
    IntVec sums[kPixels / 4][4];
    TARN_UNROLL
    for (int i = 0; i < kPixels; ++i) sums[i / 4][i % 4] = offsets;
    const int32_t* weights = filter;
    for (const int32_t step : steps) {
      const IntVec weight = hn::Load(kInts, weights);
      const std::byte* words = staged + int64_t{step} * kVectorBytes;
      weights += kLanes;
      TARN_UNROLL
      for (int i = 0; i < kPixels; ++i) {
        const auto* word =
            reinterpret_cast<const int32_t*>(words + pixels[i].window);
        Dot::Add(hn::Load(kInts, word), weight, sums[i / 4][i % 4]);
      }
    }
    TARN_UNROLL
    for (int i = 0; i < kPixels; i += 4) {
      storer.Store(
          sums[i / 4],
          {output + pixels[i].output, output + pixels[i + 1].output,
           output + pixels[i + 2].output, output + pixels[i + 3].output});
    }
  }
}

template <class Dot>
void ConvolveTile(const ByteDepthwise& job) {
  Pixel pixels[kMaxDepthwiseTilePixels + kPixels];
  int64_t count = 0;
  const int64_t pitch = job.output.stride * SizeOf(job.output.dtype);
  for (int64_t y = 0; y < job.rows.size(); ++y) {
    for (int64_t x = 0; x < job.columns.size(); ++x) {
      pixels[count++] = {
          (y * job.y.stride * job.staged_width + x * job.x.stride) *
              kVectorBytes,
          (y * job.x.output + x) * pitch};
    }
  }
  // The last pixel stands in for those past it.
  std::fill_n(pixels + count, kPixels, pixels[count - 1]);
  for (int64_t c = job.channels.begin; c < job.channels.end; c += kLanes) {
    const int64_t lanes = std::min<int64_t>(kLanes, job.channels.end - c);
    (lanes == kLanes ? StageWords<Dot::kGroup, true>
                     : StageWords<Dot::kGroup, false>)(job, c, lanes);
    ConvolveStaged<Dot>(job, pixels, count, c, lanes);
  }
}

}  // namespace

void ConvolveBytes(const ByteDepthwise& job) {
  static_assert(PlainDot::kGroup == DepthwiseGroup(kIsa, DotProduct::kNone));
  if constexpr (kHasByteDot) {
    if (job.has_dot_product) return ConvolveTile<ByteDot>(job);
  }
  ConvolveTile<PlainDot>(job);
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
