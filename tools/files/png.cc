#include "tools/files/png.h"

#include <spng.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "engine/base/status.h"
#include "tools/files/exif.h"

namespace tarn {
namespace {

constexpr absl::string_view kSignature = "\x89PNG\r\n\x1A\n";

// No deflate stream grows by more, so a file that claims to is damaged.
constexpr int64_t kMaxDeflateRatio = 1032;

// Longer texts are not searched for an orientation. Real ones take kilobytes.
constexpr size_t kMaxTagBytes = 4 << 20;

absl::Status DamagedPng(int error) {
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
    return DamagedPng(error);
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

// The last eXIf chunk. libspng drops one that starts with kExifPrefix, and
// hides one that damage to a later chunk follows.
absl::string_view FindExifChunk(absl::string_view bytes) {
  constexpr size_t kFrameBytes = 12;  // Length and type before, checksum after.
  absl::string_view exif;
  bytes.remove_prefix(kSignature.size());
  while (bytes.size() >= kFrameBytes) {
    size_t length = 0;
    for (const uint8_t byte : bytes.substr(0, 4)) length = length << 8 | byte;
    const absl::string_view type = bytes.substr(4, 4);
    if (type == "IEND" || length > bytes.size() - kFrameBytes) break;
    if (type == "eXIf") exif = bytes.substr(8, length);
    bytes.remove_prefix(length + kFrameBytes);
  }
  return exif;
}

// How ImageMagick stores a block as text: an empty line, a name, a length, and
// then lines of hexadecimal digits.
std::string DecodeRawProfile(absl::string_view text) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('\n', 3));
  std::string digits(parts.back());
  std::erase_if(digits, [](char c) { return !absl::ascii_isxdigit(c); });
  std::string block;
  return absl::HexStringToBytes(digits, &block) ? block : "";
}

// `decoder` has read the pixels, so it goes on to the chunks after them.
PictureTags FindPngTags(spng_ctx* decoder, absl::string_view bytes) {
  PictureTags tags = {.exif = std::string(FindExifChunk(bytes))};
  uint32_t count = 0;
  if (spng_get_text(decoder, nullptr, &count) != 0) return tags;
  std::vector<spng_text> texts(count);
  if (spng_get_text(decoder, texts.data(), &count) != 0) return tags;
  for (const spng_text& text : texts) {
    if (text.text == nullptr || text.length > kMaxTagBytes) continue;
    const absl::string_view keyword = text.keyword;
    if (keyword == "XML:com.adobe.xmp") tags.xmp = text.text;
    if (keyword == "Raw profile type exif" && tags.exif.empty()) {
      tags.exif = DecodeRawProfile(text.text);
    }
  }
  return tags;
}

}  // namespace

bool IsPng(absl::string_view bytes) {
  return absl::StartsWith(bytes, kSignature);
}

absl::StatusOr<Picture> DecodePng(absl::string_view bytes,
                                  const FileLimits& limits) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> decoder(
      spng_ctx_new(0), spng_ctx_free);
  if (decoder == nullptr) return DamagedPng(SPNG_EMEM);
  spng_ihdr header;
  if (int error =
          spng_set_png_buffer(decoder.get(), bytes.data(), bytes.size()))
    return DamagedPng(error);
  if (int error = spng_get_ihdr(decoder.get(), &header))
    return DamagedPng(error);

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
    return DamagedPng(SPNG_IO_EOF);
  }
  TARN_RETURN_IF_ERROR(
      wide ? ReadSamples<uint16_t>(decoder.get(), SPNG_FMT_RGBA16, picture)
           : ReadSamples<uint8_t>(decoder.get(), SPNG_FMT_RGBA8, picture));
  return TurnUpright(std::move(picture), FindPngTags(decoder.get(), bytes));
}

absl::StatusOr<std::string> EncodePng(const Picture& picture) {
  const std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> encoder(
      spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  spng_ihdr header = {.width = static_cast<uint32_t>(picture.size.width),
                      .height = static_cast<uint32_t>(picture.size.height),
                      .bit_depth = 8,
                      .color_type = static_cast<uint8_t>(
                          picture.channels == 1 ? SPNG_COLOR_TYPE_GRAYSCALE
                                                : SPNG_COLOR_TYPE_TRUECOLOR)};
  const std::vector<uint8_t> samples(picture.samples.begin(),
                                     picture.samples.end());
  int error = spng_set_option(encoder.get(), SPNG_ENCODE_TO_BUFFER, 1);
  if (error == 0) error = spng_set_ihdr(encoder.get(), &header);
  if (error == 0)
    error = spng_encode_image(encoder.get(), samples.data(), samples.size(),
                              SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
  size_t size = 0;
  const std::unique_ptr<void, decltype(&std::free)> bytes(
      error == 0 ? spng_get_png_buffer(encoder.get(), &size, &error) : nullptr,
      std::free);
  if (error != 0)
    return Invalid("cannot encode the PNG picture: ", spng_strerror(error));
  return std::string(static_cast<const char*>(bytes.get()), size);
}

}  // namespace tarn
