// The processor's caches, from which kernels derive their block sizes.

#ifndef TARN_ENGINE_BASE_CACHE_SIZES_H_
#define TARN_ENGINE_BASE_CACHE_SIZES_H_

#include <cstdint>

namespace tarn {

// Bytes of data cache. The defaults stand where the system does not tell.
struct CacheSizes {
  int64_t level1 = 32 << 10;
  int64_t level2 = 512 << 10;
};

const CacheSizes& Caches();

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_CACHE_SIZES_H_
