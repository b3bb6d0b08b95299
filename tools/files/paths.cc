#include "tools/files/paths.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "absl/strings/match.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {

namespace fs = std::filesystem;

bool PathExists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool IsFolder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

absl::StatusOr<std::vector<std::string>> ListFolder(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!absl::StartsWith(name, ".")) names.push_back(name);
  }
  if (error)
    return Invalid(Escape(folder),
                   ": cannot list the folder: ", error.message());
  std::ranges::sort(names);
  return names;
}

}  // namespace tarn
