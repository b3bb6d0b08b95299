// PNG files, through libspng: every colour type and bit depth.

#ifndef TARN_TOOLS_FILES_PNG_H_
#define TARN_TOOLS_FILES_PNG_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "tools/files/picture.h"

namespace tarn {

bool IsPng(absl::string_view bytes);

// Keeps 16-bit samples. Drops transparency without blending, as the loaders
// that models are trained with do.
absl::StatusOr<Picture> DecodePng(absl::string_view bytes,
                                  const FileLimits& limits = {});

// `picture` must have 8-bit samples.
absl::StatusOr<std::string> EncodePng(const Picture& picture);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_PNG_H_
