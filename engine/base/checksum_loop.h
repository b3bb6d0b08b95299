// The hash behind Checksum, for the files that compile it for an instruction
// set. It is compiled in, so that an app ships one library fewer.

#ifndef TARN_ENGINE_BASE_CHECKSUM_LOOP_H_
#define TARN_ENGINE_BASE_CHECKSUM_LOOP_H_

#include <cstdint>

#define XXH_INLINE_ALL
// Weights come from memory, not from a cache: this hashes them a quarter
// faster.
#define XXH_PREFETCH_DIST 4096
#include <xxhash.h>

namespace tarn {

// With SSE2 alone, a core that has a busy sibling hashes slower than it reads.
uint64_t ChecksumWithAvx2(const void* data, int64_t size, uint64_t seed);

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_CHECKSUM_LOOP_H_
