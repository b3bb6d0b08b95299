#include "tools/files/file_io.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>

#include "engine/base/status.h"

namespace tarn {
namespace {

namespace fs = std::filesystem;

std::error_code LastError() { return {errno, std::generic_category()}; }

std::error_code Write(const fs::path& path, const char* mode,
                      absl::string_view bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return LastError();
  std::error_code error;
  if (std::fwrite(bytes.data(), 1, bytes.size(), file) != bytes.size())
    error = LastError();
  if (std::fclose(file) != 0 && !error) error = LastError();
  return error;
}

std::error_code Replace(const fs::path& path, absl::string_view bytes) {
  std::error_code ignored;
  const fs::file_status old = fs::status(path, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old))
    return Write(path, "wb", bytes);

  std::error_code error;
  const fs::path target = fs::exists(old) ? fs::canonical(path, error) : path;
  if (error) return error;
  // Beside the target, because a rename is atomic only within one file system.
  const fs::path temporary =
      target.parent_path() /
      absl::StrCat(".tarn-", getpid(), "-", std::random_device()());
  error = Write(temporary, "wbx", bytes);
  if (!error && fs::exists(old))
    fs::permissions(temporary, old.permissions(), ignored);
  if (!error) fs::rename(temporary, target, error);
  if (error) fs::remove(temporary, ignored);
  return error;
}

}  // namespace

absl::StatusOr<FileBytes> FileBytes::Read(const std::string& path) {
  FileBytes file;
  TARN_ASSIGN_OR_RETURN(file.mapping_, Buffer::MapFile(path));
  file.bytes_ =
      absl::string_view(reinterpret_cast<const char*>(file.mapping_->data()),
                        file.mapping_->size());
  return file;
}

absl::Status WriteFileAtomically(const std::string& path,
                                 absl::string_view bytes) {
  if (const std::error_code error = Replace(path, bytes)) {
    return Invalid("cannot write the file: ", error.message());
  }
  return absl::OkStatus();
}

}  // namespace tarn
