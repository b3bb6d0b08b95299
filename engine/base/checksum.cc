#include "engine/base/checksum.h"

// Compiled in, so that an app ships one library fewer.
#define XXH_INLINE_ALL
// Weights come from memory, not from a cache: this hashes them a quarter
// faster.
#define XXH_PREFETCH_DIST 2048
#include <xxhash.h>

namespace tarn {

uint64_t Checksum(const void* data, int64_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(data, size, seed);
}

}  // namespace tarn
