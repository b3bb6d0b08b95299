#include "engine/base/file_identity.h"

#include <sys/stat.h>

#include <climits>
#include <cstdlib>

namespace tarn {

std::optional<FileIdentity> IdentifyFile(const std::string& path) {
  struct stat facts = {};
  if (stat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return std::nullopt;
  }
  return FileIdentity(facts.st_dev, facts.st_ino);
}

std::string AbsolutePath(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr ? resolved : "";
}

}  // namespace tarn
