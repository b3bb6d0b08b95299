// The sample files that generate.py writes.

#ifndef TARN_TESTS_TOOLS_TESTDATA_TESTDATA_H_
#define TARN_TESTS_TOOLS_TESTDATA_TESTDATA_H_

#include <string>

#include "absl/strings/string_view.h"
#include "engine/tensor/tensor.h"

namespace tarn::test {

std::string SamplePath(absl::string_view name);

// These end the test program if the file or the array is missing.
std::string FileContent(const std::string& path);
inline std::string Sample(absl::string_view name) {
  return FileContent(SamplePath(name));
}
Tensor ArrayIn(const std::string& npz_path, absl::string_view name);

}  // namespace tarn::test

#endif  // TARN_TESTS_TOOLS_TESTDATA_TESTDATA_H_
