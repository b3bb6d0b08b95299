#include "api/formats.h"

namespace tarn {

absl::Span<const ModelFormat* const> ModelFormats() {
  static constexpr const ModelFormat* kFormats[] = {
      &kTarnFormat, &kTfliteFormat, &kOnnxFormat};
  return kFormats;
}

}  // namespace tarn
