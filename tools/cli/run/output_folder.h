// `tarn run -o FOLDER`: a file for the outputs of each run, named after its
// input.

#ifndef TARN_TOOLS_CLI_RUN_OUTPUT_FOLDER_H_
#define TARN_TOOLS_CLI_RUN_OUTPUT_FOLDER_H_

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "tools/cli/workload/inputs.h"

namespace tarn {

class OutputFolder {
 public:
  // Makes the folder if need be. No result will replace one of `inputs`.
  static absl::StatusOr<OutputFolder> Create(
      const std::string& path, absl::Span<const FileArgument> inputs);

  // FOLDER/cat.jpg.npz for a/cat.jpg, then FOLDER/cat.jpg.2.npz for b/cat.jpg.
  std::string NextPath(const std::string& input_path);

 private:
  explicit OutputFolder(std::string path) : path_(std::move(path)) {}

  // Names that differ only in case clash on some file systems.
  bool Reserve(const std::string& name);

  std::string path_;
  std::set<std::string> taken_;
  std::map<std::string, int> uses_;  // Of each input's file name.
};

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_RUN_OUTPUT_FOLDER_H_
