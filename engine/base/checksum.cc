#include "engine/base/checksum.h"

#include "engine/base/checksum_loop.h"

namespace tarn {

uint64_t Checksum(const void* data, int64_t size, uint64_t seed) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return ChecksumWithAvx2(data, size, seed);
#endif
  return XXH3_64bits_withSeed(data, size, seed);
}

}  // namespace tarn
