#include "tools/cli/run/output_folder.h"

#include <filesystem>
#include <system_error>

#include "absl/strings/ascii.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"

namespace tarn {

namespace fs = std::filesystem;

absl::StatusOr<OutputFolder> OutputFolder::Create(
    const std::string& path, absl::Span<const FileArgument> inputs) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) {
    return Invalid(Escape(path), ": cannot make the folder: ", error.message());
  }
  OutputFolder folder(path);
  for (const FileArgument& input : inputs) {
    const fs::path name = fs::path(input.path).filename();
    if (fs::equivalent(input.path, path / name, error)) folder.Reserve(name);
  }
  return folder;
}

std::string OutputFolder::NextPath(const std::string& input_path) {
  const std::string stem = fs::path(input_path).filename();
  for (int& uses = uses_[stem];;) {
    const std::string name =
        ++uses == 1 ? stem + ".npz" : absl::StrCat(stem, ".", uses, ".npz");
    if (Reserve(name)) return fs::path(path_) / name;
  }
}

bool OutputFolder::Reserve(const std::string& name) {
  return taken_.insert(absl::AsciiStrToLower(name)).second;
}

}  // namespace tarn
