#include "ops/xnnpack/byte_summer.h"

#include <xnnpack/reduce.h>

#include <algorithm>

namespace tarn::xnnpack {
namespace {

// XNNPACK gets whole vectors of channels alone. With fewer it reads past them,
// and its unsigned kernel for x86 adds what it has read.
constexpr int64_t kChannelsPerVector = 16;

// Its sums stay in 16 bits for this many pixels.
constexpr int64_t kBytePixelsPerCall = 252;

// It takes pixels seven at a time, and fills up with this one.
constexpr uint8_t kZeroPixel[kMaxSummedChannels] = {};

#if defined(__x86_64__)
constexpr auto kAddSigned = xnn_qs8_rdsum_ukernel_7p7x__sse41_c16;
constexpr auto kAddUnsigned = xnn_qu8_rdsum_ukernel_7p7x__ssse3_c16;
constexpr bool kUnsignedOverreads = false;
#else
constexpr auto kAddSigned = xnn_qs8_rdsum_ukernel_7p7x__neon_c16;
constexpr auto kAddUnsigned = xnn_qu8_rdsum_ukernel_7p7x__neon_u16;
// By 8 bytes, which it ignores. Behind the last pixel there may be none.
constexpr bool kUnsignedOverreads = true;
#endif

}  // namespace

void SumBytes(const uint8_t* pixels, bool is_signed, int64_t count,
              int64_t pitch, int64_t channels, int32_t* sums) {
  constexpr xnn_qs8_rsum_params kUnused = {};
  const int64_t whole = channels / kChannelsPerVector * kChannelsPerVector;
  if (kUnsignedOverreads && !is_signed && count > 0) {
    std::copy_n(pixels + --count * pitch, channels, sums);
  } else {
    std::fill_n(sums, channels, 0);
  }
  for (int64_t done = 0; done < count; done += kBytePixelsPerCall) {
    const int64_t some = std::min(kBytePixelsPerCall, count - done);
    const uint8_t* from = pixels + done * pitch;
    if (whole > 0 && is_signed) {
      kAddSigned(some, whole, reinterpret_cast<const int8_t*>(from), pitch,
                 reinterpret_cast<const int8_t*>(kZeroPixel), sums, &kUnused);
    } else if (whole > 0) {
      kAddUnsigned(some, whole, from, pitch, kZeroPixel,
                   reinterpret_cast<uint32_t*>(sums), &kUnused);
    }
    for (int64_t c = whole; c < channels; ++c) {
      int32_t sum = 0;
      for (int64_t i = 0; i < some; ++i) {
        const uint8_t bits = from[i * pitch + c];
        sum += is_signed ? static_cast<int8_t>(bits) : bits;
      }
      sums[c] += sum;
    }
  }
}

}  // namespace tarn::xnnpack
