// XNNPACK's sums of bytes, of which a quantized global average is made.

#ifndef TARN_OPS_XNNPACK_BYTE_SUMMER_H_
#define TARN_OPS_XNNPACK_BYTE_SUMMER_H_

#include <cstdint>

namespace tarn::xnnpack {

inline constexpr int64_t kMaxSummedChannels = 64;

// sums[c] = the sum of channel c over `count` pixels, which lie `pitch` bytes
// apart. Reads nothing past the last channel.
void SumBytes(const uint8_t* pixels, bool is_signed, int64_t count,
              int64_t pitch, int64_t channels, int32_t* sums);

}  // namespace tarn::xnnpack

#endif  // TARN_OPS_XNNPACK_BYTE_SUMMER_H_
