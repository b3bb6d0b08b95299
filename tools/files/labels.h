// The names of a classifier's classes, in the forms that come with models:
//
//   one name on each line
//   ["tench", "goldfish"]
//   {"0": "tench", "1": "goldfish"}
//   {"0": ["n01440764", "tench"], ...}     Keras
//   {"id2label": {"0": "tench", ...}}      a Hugging Face config.json

#ifndef TARN_TOOLS_FILES_LABELS_H_
#define TARN_TOOLS_FILES_LABELS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tarn {

// Returns the names by class, in UTF-8. `bytes` is UTF-8, or UTF-16 with a byte
// order mark. Empty lines before the first name and after the last do not
// count.
absl::StatusOr<std::vector<std::string>> ParseLabels(absl::string_view bytes);

// The same from a file. Its errors start with the path.
absl::StatusOr<std::vector<std::string>> ReadLabels(const std::string& path);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_LABELS_H_
