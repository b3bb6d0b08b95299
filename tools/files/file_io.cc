#include "tools/files/file_io.h"

#include "engine/base/atomic_file.h"
#include "engine/base/status.h"

namespace tarn {

absl::StatusOr<FileBytes> FileBytes::Read(const std::string& path) {
  FileBytes file;
  TARN_ASSIGN_OR_RETURN(file.mapping_, Buffer::MapFile(path));
  file.bytes_ = file.mapping_->chars();
  return file;
}

absl::Status WriteFileAtomically(const std::string& path,
                                 absl::string_view bytes) {
  return WriteFileAtomically(path, {bytes}, Durability::kCached);
}

}  // namespace tarn
