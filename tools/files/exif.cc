#include "tools/files/exif.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tarn {
namespace {

constexpr int kUpright = 1;

// The orientation tag of the first directory: 1 to 8.
int ReadOrientation(absl::string_view exif) {
  const bool big_endian = absl::StartsWith(exif, "MM");
  if (!big_endian && !absl::StartsWith(exif, "II")) return kUpright;
  // Reads zero past the end.
  const auto read = [&](uint64_t offset, int bytes) {
    uint64_t value = 0;
    if (offset + bytes > exif.size()) return value;
    for (int i = 0; i < bytes; ++i) {
      const uint8_t byte = exif[offset + (big_endian ? i : bytes - 1 - i)];
      value = value << 8 | byte;
    }
    return value;
  };

  constexpr int kEntryBytes = 12;  // Tag, type, count and value: 2, 2, 4 and 4.
  constexpr int kOrientationTag = 0x0112;
  constexpr int kLongType = 4;
  const uint64_t directory = read(4, 4);
  for (uint64_t i = 0, count = read(directory, 2); i < count; ++i) {
    const uint64_t entry = directory + 2 + i * kEntryBytes;
    if (read(entry, 2) != kOrientationTag) continue;
    const uint64_t value =
        read(entry + 8, read(entry + 2, 2) == kLongType ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : kUpright;
  }
  return kUpright;
}

}  // namespace

Picture TurnUpright(Picture picture, absl::string_view exif) {
  const int orientation = ReadOrientation(exif);
  if (orientation == kUpright) return picture;

  // How to get from an upright position to the stored one.
  const bool transpose = orientation >= 5;
  const bool mirror_x =
      orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirror_y = orientation == 3 || orientation == 4 ||
                        orientation == 6 || orientation == 7;

  const PictureSize stored = picture.size;
  const PictureSize upright =
      transpose ? PictureSize{stored.height, stored.width} : stored;
  std::vector<uint16_t> samples(picture.samples.size());
  uint16_t* out = samples.data();
  for (int64_t y = 0; y < upright.height; ++y) {
    for (int64_t x = 0; x < upright.width; ++x) {
      int64_t from_y = transpose ? x : y;
      int64_t from_x = transpose ? y : x;
      if (mirror_y) from_y = stored.height - 1 - from_y;
      if (mirror_x) from_x = stored.width - 1 - from_x;
      out = std::copy_n(picture.Pixel(from_y, from_x), picture.channels, out);
    }
  }
  picture.size = upright;
  picture.samples = std::move(samples);
  picture.changes.push_back(
      absl::StrCat("turned upright (EXIF orientation ", orientation, ")"));
  return picture;
}

}  // namespace tarn
