// The kinds of model file, and how a file finds its reader.

#ifndef TARN_API_FORMATS_H_
#define TARN_API_FORMATS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "api/tarn.h"
#include "engine/base/buffer.h"

namespace tarn {

struct ModelFile {
  std::shared_ptr<Buffer> bytes;
  std::string path = {};  // Empty for a buffer or a descriptor.
  // Other bytes may follow the model's.
  bool may_have_tail = false;
};

struct ModelFormat {
  // Null for the last of a list, which gets all that is left.
  bool (*recognizes)(absl::string_view bytes);
  absl::StatusOr<Model> (*load)(ModelFile file, const LoadOptions& options);
  bool has_signatures = false;
};

extern const ModelFormat kTarnFormat;
extern const ModelFormat kTfliteFormat;

// Has no mark of its own, and says what a file is that is no model.
extern const ModelFormat kOnnxFormat;

// In the order in which they are asked. A program links all_formats.cc, or
// lean_formats.cc.
absl::Span<const ModelFormat* const> ModelFormats();

}  // namespace tarn

#endif  // TARN_API_FORMATS_H_
