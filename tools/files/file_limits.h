// How much a compressed file may unpack to. A few bytes can claim any size, so
// readers check these before they allocate.

#ifndef TARN_TOOLS_FILES_FILE_LIMITS_H_
#define TARN_TOOLS_FILES_FILE_LIMITS_H_

#include <cstdint>

namespace tarn {

struct FileLimits {
  // Of a picture, as decoded and as resized.
  int64_t max_pixels = int64_t{1} << 28;
  // Of all the compressed arrays of one .npz file.
  int64_t max_inflated_bytes = int64_t{4} << 30;
};

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_FILE_LIMITS_H_
