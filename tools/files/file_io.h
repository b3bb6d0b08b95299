// Whole files in and out. Errors do not repeat the path.

#ifndef TARN_TOOLS_FILES_FILE_IO_H_
#define TARN_TOOLS_FILES_FILE_IO_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/base/buffer.h"

namespace tarn {

// The content of a regular file, mapped for as long as a copy of this lives.
class FileBytes {
 public:
  static absl::StatusOr<FileBytes> Read(const std::string& path);

  absl::string_view bytes() const { return bytes_; }

 private:
  std::shared_ptr<Buffer> mapping_;
  absl::string_view bytes_;
};

// See engine/base/atomic_file.h.
absl::Status WriteFileAtomically(const std::string& path,
                                 absl::string_view bytes);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_FILE_IO_H_
