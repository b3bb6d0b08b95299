// A decoded picture: upright, grey or RGB, without transparency.
//
// Whatever a PNG or JPEG file holds (a palette, CMYK, a rotation tag) is
// resolved while decoding, so that everything after it knows only this one
// form.

#ifndef TARN_TOOLS_FILES_PICTURE_H_
#define TARN_TOOLS_FILES_PICTURE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "api/image/pixel_source.h"
#include "tools/files/file_limits.h"

namespace tarn {

// Refuses an empty picture, and one of too many pixels. Decoders ask
// before they allocate.
absl::Status CheckPictureSize(PictureSize size, const FileLimits& limits);

struct Picture {
  const uint16_t* Pixel(int64_t y, int64_t x) const {
    return &samples[(y * size.width + x) * channels];
  }

  PictureSize size;
  int channels = 3;               // 1 for grey, 3 for RGB.
  int white = 255;                // The largest sample: 255 or 65535.
  std::vector<uint16_t> samples;  // Rows of pixels, from the top left.
  // What decoding changed, for telling the user: "converted from CMYK".
  std::vector<std::string> changes;
};

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_PICTURE_H_
