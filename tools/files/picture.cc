#include "tools/files/picture.h"

#include "engine/base/status.h"

namespace tarn {

absl::Status CheckPictureSize(PictureSize size, const FileLimits& limits) {
  if (size.width <= 0 || size.height <= 0) {
    return Invalid("a picture of ", ToString(size), " has no pixels");
  }
  if (size.width <= limits.max_pixels / size.height) return absl::OkStatus();
  return PastLimit("max_pixels", "a picture of ", ToString(size),
                   " has more than ", limits.max_pixels, " pixels");
}

}  // namespace tarn
