#include "tests/onnx/suite.h"

#include <zip.h>

#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "engine/base/status.h"

namespace tarn::test {
namespace {

absl::StatusOr<std::string> ReadEntry(zip_t* archive, const zip_stat_t& entry) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(archive, entry.index, 0), zip_fclose);
  std::string contents(entry.size, '\0');
  if (file == nullptr || zip_fread(file.get(), contents.data(), entry.size) !=
                             std::ssize(contents)) {
    return Invalid("cannot unpack ", entry.name);
  }
  return contents;
}

// Null for a file that has no place in a test.
std::string* PlaceOf(absl::string_view file, NodeCase& test) {
  if (file == "model.onnx") return &test.model;
  if (!absl::ConsumePrefix(&file, "test_data_set_0/")) return nullptr;
  const std::pair<absl::string_view, absl::string_view> role_and_index =
      absl::StrSplit(absl::StripSuffix(file, ".pb"), '_');
  int index = 0;
  if (!absl::SimpleAtoi(role_and_index.second, &index)) return nullptr;
  return &(role_and_index.first == "input" ? test.inputs : test.outputs)[index];
}

}  // namespace

absl::StatusOr<std::map<std::string, NodeCase>> ReadNodeCases(
    const std::string& wheel_path) {
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(wheel_path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
  if (archive == nullptr) return Invalid("cannot open ", wheel_path);

  std::map<std::string, NodeCase> cases;
  zip_stat_t entry;
  for (int i = 0; zip_stat_index(archive.get(), i, 0, &entry) == 0; ++i) {
    absl::string_view path = entry.name;
    if (!absl::ConsumePrefix(&path, "onnx/backend/test/data/node/test_") ||
        path.back() == '/') {
      continue;
    }
    const std::pair<std::string, absl::string_view> name_and_file =
        absl::StrSplit(path, absl::MaxSplits('/', 1));
    std::string* place =
        PlaceOf(name_and_file.second, cases[name_and_file.first]);
    if (place == nullptr) return Invalid("unexpected file ", entry.name);
    TARN_ASSIGN_OR_RETURN(*place, ReadEntry(archive.get(), entry));
  }
  if (cases.empty()) return Invalid(wheel_path, " holds no node tests");
  return cases;
}

}  // namespace tarn::test
