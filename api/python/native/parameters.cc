#include "api/python/native/parameters.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "api/python/native/objects.h"
#include "engine/base/quote.h"
#include "engine/compiler/catalog.h"
#include "ops/builtin.h"

namespace tarn::python {
namespace {

class DictReader final : public FieldVisitor {
 public:
  explicit DictReader(PyObject* dict) : dict_(dict) {}

  Py_ssize_t keys_read() const { return keys_read_; }

  void operator()(absl::string_view name, bool& value) override {
    if (PyObject* given = Find(name)) value = PyObject_IsTrue(given) == 1;
  }
  void operator()(absl::string_view name, int64_t& value) override {
    if (PyObject* given = Find(name)) Read(given, value);
  }
  void operator()(absl::string_view name, float& value) override {
    if (PyObject* given = Find(name)) Read(given, value);
  }
  void operator()(absl::string_view name, Dims& values) override {
    if (PyObject* given = Find(name)) Read(given, values);
  }
  void operator()(absl::string_view name, std::vector<float>& values) override {
    if (PyObject* given = Find(name)) Read(given, values);
  }

 private:
  void Choice(absl::string_view name, int& index, Names names) override {
    PyObject* given = Find(name);
    std::string choice;
    if (given == nullptr || !Read(given, choice)) return;
    const auto* found = std::ranges::find(names, choice);
    if (found == names.end()) {
      Raise(Invalid(name, " must be one of ", absl::StrJoin(names, ", "),
                    ", not ", Quote(choice)));
      return;
    }
    index = static_cast<int>(found - names.begin());
  }

  // After a failure it finds nothing more.
  PyObject* Find(absl::string_view name) {
    if (PyErr_Occurred() != nullptr) return nullptr;
    PyObject* value = PyDict_GetItemString(dict_, std::string(name).c_str());
    keys_read_ += value != nullptr;
    return value;
  }

  PyObject* dict_;
  Py_ssize_t keys_read_ = 0;
};

}  // namespace

std::optional<Op> ReadOp(const char* name, PyObject* parameters) {
  const Catalog::Entry* entry = BuiltinCatalog().Find(name);
  if (entry == nullptr) {
    PyErr_Format(PyExc_TypeError, "no operator is named %s", name);
    return std::nullopt;
  }
  DictReader reader(parameters);
  Op op = entry->op.VisitFields(reader);
  if (PyErr_Occurred() != nullptr) return std::nullopt;
  if (reader.keys_read() != PyDict_Size(parameters)) {
    PyErr_Format(PyExc_TypeError, "%s does not take all of %R", name,
                 parameters);
    return std::nullopt;
  }
  return op;
}

}  // namespace tarn::python
