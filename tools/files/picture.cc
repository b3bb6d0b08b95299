#include "tools/files/picture.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "engine/base/status.h"

namespace tarn {

std::string ToString(PictureSize size) {
  return absl::StrCat(size.width, "x", size.height);
}

absl::Status CheckPictureSize(PictureSize size, const FileLimits& limits) {
  if (size.width <= 0 || size.height <= 0)
    return Invalid("a picture of ", ToString(size), " has no pixels");
  if (size.width <= limits.max_pixels / size.height) return absl::OkStatus();
  return PastLimit("max_pixels", "a picture of ", ToString(size),
                   " has more than ", limits.max_pixels, " pixels");
}

Picture WithChannels(Picture picture, int channels) {
  if (picture.channels == channels) return picture;
  const int64_t pixels = picture.size.width * picture.size.height;
  std::vector<uint16_t> samples(pixels * channels);
  for (int64_t i = 0; i < pixels; ++i) {
    if (channels == 3) {
      samples[3 * i] = samples[3 * i + 1] = samples[3 * i + 2] =
          picture.samples[i];
    } else {
      // 0.299, 0.587 and 0.114 in units of 2^-16.
      const uint16_t* rgb = &picture.samples[3 * i];
      samples[i] =
          (19595u * rgb[0] + 38470u * rgb[1] + 7471u * rgb[2] + 32768u) >> 16;
    }
  }
  picture.samples = std::move(samples);
  picture.channels = channels;
  picture.changes.push_back(channels == 3 ? "converted to RGB"
                                          : "converted to grey");
  return picture;
}

}  // namespace tarn
