#include "tests/tools/testdata/testdata.h"

#include "engine/base/status.h"
#include "tests/support/testing.h"
#include "tools/files/file_io.h"
#include "tools/files/npz.h"

namespace tarn::test {

std::string SamplePath(absl::string_view name) {
  return absl::StrCat("tests/tools/testdata/", name);
}

std::string FileContent(const std::string& path) {
  return std::string(Must(FileBytes::Read(path)).bytes());
}

Tensor ArrayIn(const std::string& npz_path, absl::string_view name) {
  const std::string bytes = FileContent(npz_path);
  const NpzReader archive = Must(NpzReader::Open(bytes));
  for (size_t i = 0; i < archive.names().size(); ++i) {
    if (archive.names()[i] == name) return Must(archive.Read(i));
  }
  Die(Invalid(npz_path, " has no array ", name));
}

}  // namespace tarn::test
