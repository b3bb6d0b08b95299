#include "tests/tflite/cases.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "engine/base/buffer.h"
#include "tests/support/testing.h"
#include "tools/files/npz.h"

namespace tarn::test {

std::vector<TfliteCase> ReadTfliteCases(const std::string& path) {
  const std::shared_ptr<Buffer> file = Must(Buffer::MapFile(path));
  const NpzReader archive = Must(NpzReader::Open(file->chars()));
  std::vector<TfliteCase> cases;
  for (size_t i = 0; i < archive.names().size(); ++i) {
    const std::pair<std::string, std::string> place =
        absl::StrSplit(archive.names()[i], '/');
    const auto& [name, part] = place;
    const Tensor array = Must(archive.Read(i));
    if (cases.empty() || cases.back().name != name) cases.push_back({name});
    TfliteCase& test = cases.back();
    if (part == "model") {
      test.model.assign(array.data<char>(), array.size());
    } else if (part == "tolerance") {
      test.tolerance = array.DoubleAt(0);
    } else {
      (absl::StartsWith(part, "input") ? test.inputs : test.outputs)
          .push_back(array);
    }
  }
  return cases;
}

Bindings BindingsOf(const Model& model, const TfliteCase& test) {
  Bindings bindings;
  for (size_t i = 0; i < test.inputs.size(); ++i) {
    bindings.values[model.graph().inputs().at(i)->name] = test.inputs[i];
  }
  return bindings;
}

}  // namespace tarn::test
