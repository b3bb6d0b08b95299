// JPEG files, through TurboJPEG: baseline or progressive; grey, colour or CMYK.

#ifndef TARN_TOOLS_FILES_JPEG_H_
#define TARN_TOOLS_FILES_JPEG_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "tools/files/picture.h"

namespace tarn {

bool IsJpeg(absl::string_view bytes);

// Refuses a file whose pixels are cut off or damaged.
absl::StatusOr<Picture> DecodeJpeg(absl::string_view bytes,
                                   const FileLimits& limits = {});

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_JPEG_H_
