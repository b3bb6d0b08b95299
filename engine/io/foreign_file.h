// Telling people what they passed, when it is not a model that Tarn reads.

#ifndef TARN_ENGINE_IO_FOREIGN_FILE_H_
#define TARN_ENGINE_IO_FOREIGN_FILE_H_

#include <optional>

#include "absl/strings/string_view.h"

namespace tarn {

// What `contents` seem to be, with advice: "a Git LFS pointer; fetch ...". It
// judges by signatures, so ask only after reading the file has failed.
std::optional<absl::string_view> DescribeForeignFile(
    absl::string_view contents);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_FOREIGN_FILE_H_
