#include "engine/base/checksum_loop.h"

namespace tarn {

uint64_t ChecksumWithAvx2(const void* data, int64_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(data, size, seed);
}

}  // namespace tarn
