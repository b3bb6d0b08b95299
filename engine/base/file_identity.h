// What makes two paths one file, however each is spelled and whatever links
// lead to it.

#ifndef TARN_ENGINE_BASE_FILE_IDENTITY_H_
#define TARN_ENGINE_BASE_FILE_IDENTITY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace tarn {

// The device and the inode.
using FileIdentity = std::pair<uint64_t, uint64_t>;

// Nothing unless `path` leads to a regular file: writing to a pipe or a
// terminal replaces nothing.
std::optional<FileIdentity> IdentifyFile(const std::string& path);

// For remembering a file, since the working folder may change. Empty if `path`
// leads to none.
std::string AbsolutePath(const std::string& path);

}  // namespace tarn

#endif  // TARN_ENGINE_BASE_FILE_IDENTITY_H_
