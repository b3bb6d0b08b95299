#include "tools/files/png.h"

#include <spng.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "engine/base/status.h"
#include "tools/files/exif.h"

namespace tarn {
namespace {

// No deflate stream grows by more, so a file that claims to is damaged.
constexpr int64_t kMaxDeflateRatio = 1032;

absl::Status Damaged(int error) {
  return Invalid("cannot decode the PNG picture: ", error == SPNG_IO_EOF
                                                        ? "the file is cut off"
                                                        : spng_strerror(error));
}

// Fills `picture`, which knows its size, from the file's pixels. RGBA is the
// one format that libspng gives for every colour type.
template <typename Sample>
absl::Status ReadSamples(spng_ctx* decoder, spng_format format,
                         Picture& picture) {
  const int64_t pixels = picture.size.width * picture.size.height;
  std::vector<Sample> rgba(pixels * 4);
  if (int error =
          spng_decode_image(decoder, rgba.data(), rgba.size() * sizeof(Sample),
                            format, SPNG_DECODE_TRNS)) {
    return Damaged(error);
  }
  bool opaque = true;
  picture.samples.resize(pixels * picture.channels);
  for (int64_t i = 0; i < pixels; ++i) {
    for (int c = 0; c < picture.channels; ++c) {
      picture.samples[i * picture.channels + c] = rgba[4 * i + c];
    }
    opaque &= rgba[4 * i + 3] == picture.white;
  }
  if (!opaque) picture.changes.push_back("transparency dropped");
  return absl::OkStatus();
}

}  // namespace

bool IsPng(absl::string_view bytes) {
  return absl::StartsWith(bytes, "\x89PNG\r\n\x1A\n");
}

absl::StatusOr<Picture> DecodePng(absl::string_view bytes,
                                  const FileLimits& limits) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> decoder(
      spng_ctx_new(0), spng_ctx_free);
  if (decoder == nullptr) return Damaged(SPNG_EMEM);
  spng_ihdr header;
  if (int error =
          spng_set_png_buffer(decoder.get(), bytes.data(), bytes.size()))
    return Damaged(error);
  if (int error = spng_get_ihdr(decoder.get(), &header)) return Damaged(error);

  const bool grey = header.color_type == SPNG_COLOR_TYPE_GRAYSCALE ||
                    header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA;
  const bool wide = header.bit_depth == 16;
  Picture picture{.size = {header.width, header.height},
                  .channels = grey ? 1 : 3,
                  .white = wide ? 65535 : 255};
  TARN_RETURN_IF_ERROR(CheckPictureSize(picture.size, limits));
  const int64_t least_bytes =
      picture.size.width * picture.size.height / 8 * header.bit_depth;
  if (least_bytes / kMaxDeflateRatio > std::ssize(bytes)) {
    return Damaged(SPNG_IO_EOF);
  }
  TARN_RETURN_IF_ERROR(
      wide ? ReadSamples<uint16_t>(decoder.get(), SPNG_FMT_RGBA16, picture)
           : ReadSamples<uint8_t>(decoder.get(), SPNG_FMT_RGBA8, picture));

  spng_exif exif;
  if (spng_get_exif(decoder.get(), &exif) != 0) return picture;
  return TurnUpright(std::move(picture), {exif.data, exif.length});
}

}  // namespace tarn
