#include "tools/cli/check/expectations.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "tools/cli/print/console.h"
#include "tools/cli/print/name_list.h"
#include "tools/files/file_io.h"
#include "tools/files/npy.h"
#include "tools/files/npz.h"
#include "tools/files/paths.h"
#include "tools/files/tensor_proto.h"

namespace tarn {
namespace {

// The outputs first.
std::vector<std::string> TensorNames(const Graph& graph) {
  std::vector<std::string> names = OutputNames(graph);
  for (const Var& var : graph.vars()) {
    if (!var.name.empty() && !var.is_output()) names.push_back(var.name);
  }
  return names;
}

// The N of PREFIX + N + SUFFIX.
std::optional<int> NumberIn(absl::string_view name, absl::string_view prefix,
                            absl::string_view suffix = "") {
  int number = 0;
  if (!absl::ConsumePrefix(&name, prefix) ||
      !absl::ConsumeSuffix(&name, suffix) || !absl::SimpleAtoi(name, &number) ||
      number < 0) {
    return std::nullopt;
  }
  return number;
}

// The entries of a folder that are named so, in the order of their numbers.
absl::StatusOr<std::vector<FileArgument>> ListNumbered(
    const std::string& folder, absl::string_view prefix,
    absl::string_view suffix = "") {
  TARN_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                        ListFolder(folder));
  std::multimap<int, std::string> numbered;
  for (const std::string& name : names) {
    if (const auto number = NumberIn(name, prefix, suffix)) {
      numbered.emplace(*number, name);
    }
  }
  std::vector<FileArgument> files;
  files.reserve(numbered.size());
  for (const auto& [number, name] : numbered) {
    files.push_back({.path = std::filesystem::path(folder) / name});
  }
  return files;
}

absl::StatusOr<std::vector<CheckCase>> FindTestData(const std::string& folder) {
  TARN_ASSIGN_OR_RETURN(std::vector<FileArgument> sets,
                        ListNumbered(folder, "test_data_set_"));
  if (sets.empty()) sets.push_back({.path = folder});
  std::vector<CheckCase> cases;
  for (const FileArgument& set : sets) {
    CheckCase& found = cases.emplace_back(CheckCase{.source = set.path});
    TARN_ASSIGN_OR_RETURN(found.inputs,
                          ListNumbered(set.path, "input_", ".pb"));
    TARN_ASSIGN_OR_RETURN(found.expected,
                          ListNumbered(set.path, "output_", ".pb"));
    if (found.expected.empty()) {
      return Invalid(Escape(set.path),
                     ": this is no folder of ONNX test data: it holds no "
                     "output_0.pb and no test_data_set_0");
    }
  }
  return cases;
}

class ExpectedReader {
 public:
  ExpectedReader(const Graph& graph, const FileLimits& limits)
      : limits_(limits),
        inputs_(InputNames(graph)),
        outputs_(OutputNames(graph)),
        known_(TensorNames(graph)) {}

  absl::StatusOr<std::vector<NamedTensor>> Read(
      absl::Span<const FileArgument> files) && {
    for (const FileArgument& file : files) {
      TARN_RETURN_IF_ERROR(WithContext(ReadFile(file), Escape(file.path)));
    }
    for (const auto& [path, tensor] : nameless_) {
      TARN_RETURN_IF_ERROR(WithContext(AddAsNextOutput(tensor), Escape(path)));
    }
    return std::move(tensors_);
  }

 private:
  absl::Status ReadFile(const FileArgument& file) {
    TARN_ASSIGN_OR_RETURN(const FileBytes content, FileBytes::Read(file.path));
    const absl::string_view bytes = content.bytes();
    if (IsNpz(bytes)) return ReadArchive(file, bytes);
    if (IsTensorProto(bytes)) return ReadProto(file, bytes);
    if (!IsNpy(bytes)) return RefuseForeignFile(bytes, ".npy, .npz or .pb");
    TARN_ASSIGN_OR_RETURN(const Tensor tensor, DecodeNpy(bytes));
    if (file.name) return Add(*file.name, tensor);
    nameless_.emplace_back(file.path, tensor);
    return absl::OkStatus();
  }

  absl::Status ReadProto(const FileArgument& file, absl::string_view bytes) {
    TARN_ASSIGN_OR_RETURN(const NamedTensor proto, DecodeTensorProto(bytes));
    if (file.name) return Add(*file.name, proto.tensor);
    if (IsComputed(proto.name)) return Add(proto.name, proto.tensor);
    const std::string name = std::filesystem::path(file.path).filename();
    if (const auto number = NumberIn(name, "output_", ".pb")) {
      return AddAsOutput(*number, name, proto.tensor);
    }
    nameless_.emplace_back(file.path, proto.tensor);
    return absl::OkStatus();
  }

  absl::Status ReadArchive(const FileArgument& file, absl::string_view bytes) {
    TARN_ASSIGN_OR_RETURN(const NpzReader archive,
                          NpzReader::Open(bytes, limits_));
    const std::vector<std::string>& names = archive.names();
    if (names.empty()) return Invalid("the archive holds no arrays");
    if (file.name) {
      const size_t index =
          names.size() == 1 ? 0
                            : absl::c_find(names, *file.name) - names.begin();
      if (index == names.size())
        return Invalid("it has no array ", Quote(*file.name), ", only ",
                       ListNames(names));
      TARN_ASSIGN_OR_RETURN(const Tensor tensor, archive.Read(index));
      return Add(*file.name, tensor);
    }
    std::vector<std::string> ignored;
    for (size_t i = 0; i < names.size(); ++i) {
      if (IsOnlyAnInput(names[i])) {
        ignored.push_back(names[i]);
        continue;
      }
      TARN_ASSIGN_OR_RETURN(const Tensor tensor, archive.Read(i));
      const std::optional<int> number = NumberIn(names[i], "arr_");
      TARN_RETURN_IF_ERROR(number && !IsComputed(names[i])
                               ? AddAsOutput(*number, names[i], tensor)
                               : Add(names[i], tensor));
    }
    if (ignored.size() == names.size())
      return Invalid("it holds only inputs; the outputs are ",
                     ListNames(outputs_));
    if (!ignored.empty())
      Note(Escape(file.path),
           ": ignored arrays that name inputs: ", ListNames(ignored));
    return absl::OkStatus();
  }

  // To compare an input with itself would prove nothing.
  bool IsOnlyAnInput(const std::string& name) const {
    return absl::c_linear_search(inputs_, name) &&
           !absl::c_linear_search(outputs_, name);
  }

  bool IsComputed(const std::string& name) const {
    return absl::c_linear_search(known_, name) && !IsOnlyAnInput(name);
  }

  absl::Status Add(const std::string& name, const Tensor& tensor) {
    if (IsOnlyAnInput(name)) {
      return Invalid(Quote(name), " is an input, so there is nothing to check");
    }
    if (!given_.insert(name).second) {
      return Invalid("tensor ", Quote(name), " is expected twice");
    }
    tensors_.push_back({name, tensor});
    return absl::OkStatus();
  }

  absl::Status AddAsOutput(int number, const std::string& own_name,
                           const Tensor& tensor) {
    return Add(number < std::ssize(outputs_) ? outputs_[number] : own_name,
               tensor);
  }

  absl::Status AddAsNextOutput(const Tensor& tensor) {
    for (const std::string& output : outputs_) {
      if (!given_.contains(output)) return Add(output, tensor);
    }
    return Invalid("no output is left for this file; the model has ",
                   ListNames(outputs_));
  }

  const FileLimits& limits_;
  const std::vector<std::string> inputs_;
  const std::vector<std::string> outputs_;
  const std::vector<std::string> known_;
  std::vector<std::pair<std::string, Tensor>> nameless_;  // With their paths.
  std::set<std::string> given_;
  std::vector<NamedTensor> tensors_;
};

}  // namespace

absl::StatusOr<std::vector<CheckCase>> FindCheckCases(
    const Graph& graph, absl::Span<const std::string> arguments) {
  if (arguments.size() == 1 && IsFolder(arguments[0])) {
    return FindTestData(arguments[0]);
  }
  const std::vector<std::string> names = TensorNames(graph);
  CheckCase only;
  for (const std::string& argument : arguments) {
    TARN_ASSIGN_OR_RETURN(only.expected.emplace_back(),
                          SplitFileArgument(argument, names, "tensor"));
    if (only.source.empty()) only.source = only.expected.back().path;
  }
  return std::vector{only};
}

absl::StatusOr<std::vector<NamedTensor>> ReadExpected(
    const Graph& graph, absl::Span<const FileArgument> files,
    const FileLimits& limits) {
  return ExpectedReader(graph, limits).Read(files);
}

std::vector<std::string> OutputNames(const Graph& graph) {
  std::vector<std::string> names;
  for (const GraphOutput& output : graph.outputs()) {
    names.push_back(output.name);
  }
  return names;
}

}  // namespace tarn
