// Telling people what they passed, when it is not a file that Tarn reads.

#ifndef TARN_ENGINE_IO_FOREIGN_FILE_H_
#define TARN_ENGINE_IO_FOREIGN_FILE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace tarn {

// What the file was meant to be, which decides the advice.
enum class WantedFile : uint8_t { kModel, kTensor, kLabels };

// What `contents` seem to be, with advice: "a Git LFS pointer; fetch ...". It
// judges by signatures, so ask only after reading the file has failed. Labels
// are the exception: any text reads as labels, so ask first.
std::optional<std::string> DescribeForeignFile(
    absl::string_view contents, WantedFile wanted = WantedFile::kModel);

}  // namespace tarn

#endif  // TARN_ENGINE_IO_FOREIGN_FILE_H_
