// XXH3's 64-bit hash. It notices damage at the speed of memory, but is no
// defence against somebody who means to change a file.

#ifndef TARN_ENGINE_BASE_CHECKSUM_H_
#define TARN_ENGINE_BASE_CHECKSUM_H_

#include <cstdint>

namespace tarn {

uint64_t Checksum(const void* data, int64_t size, uint64_t seed = 0);

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_CHECKSUM_H_
