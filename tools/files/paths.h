// Questions about the file system. All follow symbolic links.

#ifndef TARN_TOOLS_FILES_PATHS_H_
#define TARN_TOOLS_FILES_PATHS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tarn {

// False also where the system will not tell.
bool PathExists(const std::string& path);
bool IsFolder(const std::string& path);

// The names in a folder that do not start with a dot, sorted by their bytes.
// An error starts with the path.
absl::StatusOr<std::vector<std::string>> ListFolder(const std::string& folder);

}  // namespace tarn

#endif  // TARN_TOOLS_FILES_PATHS_H_
