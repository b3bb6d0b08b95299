#include "tools/cli/inputs.h"

#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "tools/cli/note.h"
#include "tools/files/conversion.h"
#include "tools/files/file_io.h"
#include "tools/files/jpeg.h"
#include "tools/files/npy.h"
#include "tools/files/npz.h"
#include "tools/files/png.h"

namespace tarn {
namespace {

struct InputFile {
  const Var* input = nullptr;  // Null unless the argument names one.
  std::string path;
  FileBytes content;
};

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string QuoteAll(absl::Span<const std::string> names) {
  constexpr size_t kMaxListed = 12;
  if (names.empty()) return "none";
  const std::string list = absl::StrJoin(
      names.subspan(0, kMaxListed), ", ",
      [](std::string* out, const std::string& name) { *out += Quote(name); });
  return names.size() > kMaxListed
             ? absl::StrCat(list, " and ", names.size() - kMaxListed, " more")
             : list;
}

bool Allows(const TensorDesc& input, DimsView dims) {
  return !input.shape || std::ranges::equal(*input.shape, dims, MayEqual);
}

class InputReader {
 public:
  InputReader(const Graph& graph, const Preprocessing& preprocessing)
      : graph_(graph), preprocessing_(preprocessing) {}

  absl::StatusOr<TensorsByName> Read(absl::Span<const std::string> arguments) {
    std::vector<InputFile> files;
    for (const std::string& argument : arguments) {
      TARN_ASSIGN_OR_RETURN(files.emplace_back(), Open(argument));
    }
    // Files that say where they belong go first; the others take what is left.
    std::ranges::stable_partition(files, [](const InputFile& file) {
      return file.input != nullptr || IsNpz(file.content.bytes());
    });
    for (const InputFile& file : files)
      TARN_RETURN_IF_ERROR(WithContext(ReadFile(file), file.path));
    if (!saw_picture_ && preprocessing_ != Preprocessing()) {
      return Invalid(
          "--mean, --std and --preset apply to pictures, but no input is a PNG "
          "or JPEG file");
    }
    return std::move(tensors_);
  }

 private:
  std::string ListInputs() const {
    std::vector<std::string> names;
    for (const Var* input : graph_.inputs()) names.push_back(input->name);
    return QuoteAll(names);
  }

  // Both a name and a path may hold '=', so the model's names decide where to
  // split, and among several readings one whose file exists wins.
  absl::StatusOr<InputFile> Open(const std::string& argument) const {
    InputFile file{.path = argument};
    for (const Var* input : graph_.inputs()) {
      if (!absl::StartsWith(argument, input->name + "=")) continue;
      const std::string path = argument.substr(input->name.size() + 1);
      if (Exists(path) || !Exists(file.path))
        file = {.input = input, .path = path};
    }
    const size_t equals = argument.rfind('=');
    if (file.input == nullptr && !Exists(argument) && equals != argument.npos &&
        Exists(argument.substr(equals + 1))) {
      return Invalid("the model has no input ",
                     Quote(argument.substr(0, equals)), "; it has ",
                     ListInputs());
    }
    absl::StatusOr<FileBytes> content = FileBytes::Read(file.path);
    if (!content.ok()) return WithContext(content.status(), file.path);
    file.content = *std::move(content);
    return file;
  }

  absl::StatusOr<const Var*> InputFor(const InputFile& file) const {
    if (file.input != nullptr) return file.input;
    for (const Var* input : graph_.inputs()) {
      if (!tensors_.contains(input->name)) return input;
    }
    return Invalid("no input is left for this file; the model has ",
                   ListInputs());
  }

  absl::Status ReadFile(const InputFile& file) {
    const absl::string_view bytes = file.content.bytes();
    if (IsNpz(bytes)) return ReadArchive(file);
    if (IsPng(bytes) || IsJpeg(bytes)) return ReadPicture(file);
    if (!IsNpy(bytes))
      return Invalid(bytes.empty()
                         ? "the file is empty"
                         : "it is not a .npy, .npz, PNG or JPEG file");
    TARN_ASSIGN_OR_RETURN(const Var* input, InputFor(file));
    return Give(*input, DecodeNpy(bytes), file);
  }

  absl::Status ReadPicture(const InputFile& file) {
    saw_picture_ = true;
    const absl::string_view bytes = file.content.bytes();
    TARN_ASSIGN_OR_RETURN(const Var* input, InputFor(file));
    TARN_ASSIGN_OR_RETURN(Picture picture,
                          IsPng(bytes) ? DecodePng(bytes) : DecodeJpeg(bytes));
    const absl::StatusOr<PictureTensor> result =
        PictureToTensor(std::move(picture), input->desc, preprocessing_);
    if (!result.ok())
      return WithContext(result.status(), "input " + Quote(input->name));
    Note(file.path, ": ", result->account);
    return Give(*input, result->tensor, file);
  }

  absl::Status ReadArchive(const InputFile& file) {
    TARN_ASSIGN_OR_RETURN(const NpzReader archive,
                          NpzReader::Open(file.content.bytes()));
    const std::vector<std::string>& names = archive.names();
    std::vector<std::string> unused;
    for (size_t i = 0; i < names.size(); ++i) {
      if (const Var* input = InputForArray(file, names[i], names.size() == 1)) {
        TARN_RETURN_IF_ERROR(Give(*input, archive.Read(i), file));
      } else {
        unused.push_back(names[i]);
      }
    }
    if (unused.size() == names.size() && !graph_.inputs().empty()) {
      return Invalid("arrays must be named as the inputs: ",
                     file.input ? Quote(file.input->name) : ListInputs(),
                     "; the archive has ", QuoteAll(names));
    }
    if (!unused.empty() && file.input == nullptr)
      Note(file.path,
           ": ignored arrays that name no input: ", QuoteAll(unused));
    return absl::OkStatus();
  }

  // A lone array needs no matching name where only one input can be meant.
  const Var* InputForArray(const InputFile& file, const std::string& name,
                           bool alone) const {
    for (const Var* input : graph_.inputs()) {
      if (file.input != nullptr && input != file.input) continue;
      if (input->name == name || (alone && input == file.input)) return input;
      if (alone && graph_.inputs().size() == 1) {
        Note(file.path, ": took its only array, ", Quote(name), ", as input ",
             Quote(input->name));
        return input;
      }
    }
    return nullptr;
  }

  absl::Status Give(const Var& input, const absl::StatusOr<Tensor>& tensor,
                    const InputFile& file) {
    TARN_RETURN_IF_ERROR(tensor.status());
    const std::string name = "input " + Quote(input.name);
    const DType from = tensor->dtype();
    const DType to = input.desc.dtype;
    if (tensors_.contains(input.name)) return Invalid(name, " is given twice");
    if (!Allows(input.desc, tensor->dims()) ||
        (from != to && !IsConvertible(from, to))) {
      return Invalid(name, " must be ",
                     ToString(input.desc, graph_.dim_names()),
                     ", but the file holds ", ToString(from, tensor->dims()));
    }
    const absl::StatusOr<Tensor> converted = Convert(*tensor, to);
    if (!converted.ok()) return WithContext(converted.status(), name);
    if (from != to)
      Note(file.path, ": converted ", name, " from ", Name(from), " to ",
           Name(to));
    tensors_[input.name] = *converted;
    return absl::OkStatus();
  }

  const Graph& graph_;
  const Preprocessing& preprocessing_;
  TensorsByName tensors_;
  bool saw_picture_ = false;
};

}  // namespace

absl::StatusOr<TensorsByName> ReadInputs(
    const Graph& graph, absl::Span<const std::string> arguments,
    const Preprocessing& preprocessing) {
  return InputReader(graph, preprocessing).Read(arguments);
}

}  // namespace tarn
