#include "tools/cli/workload/inputs.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "engine/io/foreign_file.h"
#include "tools/cli/print/name_list.h"
#include "tools/files/conversion.h"
#include "tools/files/file_io.h"
#include "tools/files/jpeg.h"
#include "tools/files/npy.h"
#include "tools/files/npz.h"
#include "tools/files/paths.h"
#include "tools/files/png.h"
#include "tools/files/tensor_proto.h"
#include "tools/files/wav.h"

namespace tarn {
namespace {

struct InputFile {
  // Null unless the argument or the file names one.
  const Var* input = nullptr;
  std::string path;
  FileBytes content;
  // A .pb file's tensor, decoded to learn its name.
  std::optional<Tensor> proto;
};

bool Allows(const TensorDesc& input, DimsView dims) {
  return !input.shape || std::ranges::equal(*input.shape, dims, MayEqual);
}

class InputReader {
 public:
  InputReader(const Graph& graph, const OptionalInputs& optional,
              const MediaOptions& media, const FileLimits& limits)
      : graph_(graph), optional_(optional), media_(media), limits_(limits) {
    // --shape puts an optional input into the graph too, with that shape.
    for (const Var* input : optional.List()) by_name_[input->name] = input;
    for (const Var* input : graph.inputs()) by_name_[input->name] = input;
  }

  absl::StatusOr<Inputs> Read(absl::Span<const FileArgument> arguments) && {
    std::vector<InputFile> files(arguments.size());
    for (size_t i = 0; i < files.size(); ++i) {
      TARN_RETURN_IF_ERROR(
          WithContext(Open(arguments[i], files[i]), Escape(arguments[i].path)));
    }
    // Files that say where they belong go first; the others take what is left.
    std::ranges::stable_partition(files, [](const InputFile& file) {
      return file.input != nullptr || IsNpz(file.content.bytes());
    });
    for (const InputFile& file : files) {
      TARN_RETURN_IF_ERROR(WithContext(ReadFile(file), Escape(file.path)));
    }
    TellOfIgnoredArrays();
    return std::move(result_);
  }

 private:
  const Var* Find(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  std::string ListInputs() const { return ListNames(InputNames(graph_)); }

  template <class... Parts>
  void Tell(const InputFile& file, const Parts&... parts) {
    result_.notices.push_back({file.path, absl::StrCat(parts...)});
  }

  absl::Status Open(const FileArgument& argument, InputFile& file) const {
    file.path = argument.path;
    TARN_ASSIGN_OR_RETURN(file.content, FileBytes::Read(file.path));
    std::optional<std::string> name = argument.name;
    if (IsTensorProto(file.content.bytes())) {
      TARN_ASSIGN_OR_RETURN(const NamedTensor proto,
                            DecodeTensorProto(file.content.bytes()));
      file.proto = proto.tensor;
      if (!name) name = proto.name;
    }
    if (!name) return absl::OkStatus();
    file.input = Find(*name);
    return optional_.CheckMayBeGiven(*name);
  }

  absl::StatusOr<const Var*> InputFor(const InputFile& file) const {
    if (file.input != nullptr) return file.input;
    for (const Var* input : graph_.inputs()) {
      if (!result_.tensors.contains(input->name)) return input;
    }
    return Invalid("no input is left for this file; the model has ",
                   ListInputs());
  }

  absl::Status ReadFile(const InputFile& file) {
    const absl::string_view bytes = file.content.bytes();
    if (IsNpz(bytes)) return ReadArchive(file);
    if (IsPng(bytes) || IsJpeg(bytes)) return ReadPicture(file);
    if (IsWav(bytes)) return ReadSound(file);
    if (!IsNpy(bytes) && !file.proto) {
      return RefuseForeignFile(bytes, ".npy, .npz, .pb, WAV, PNG or JPEG");
    }
    TARN_ASSIGN_OR_RETURN(const Var* input, InputFor(file));
    return Give(*input, file.proto ? *file.proto : DecodeNpy(bytes), file);
  }

  absl::Status ReadPicture(const InputFile& file) {
    const absl::string_view bytes = file.content.bytes();
    TARN_ASSIGN_OR_RETURN(const Var* input, InputFor(file));
    TARN_ASSIGN_OR_RETURN(
        const Picture picture,
        IsPng(bytes) ? DecodePng(bytes, limits_) : DecodeJpeg(bytes, limits_));
    const absl::StatusOr<PictureTensor> result =
        PictureToTensor(picture, input->desc, media_.preprocessing, limits_,
                        FindQuantization(media_.quantization, input->name));
    if (!result.ok()) {
      return WithContext(result.status(), "input " + Quote(input->name));
    }
    result_.notices.push_back(
        {file.path, result->account, /*is_about_picture=*/true});
    result_.pictures[input->name] = result->fit;
    return Give(*input, result->tensor, file);
  }

  absl::Status ReadSound(const InputFile& file) {
    TARN_ASSIGN_OR_RETURN(const Var* input, InputFor(file));
    TARN_ASSIGN_OR_RETURN(
        const Sound sound,
        DecodeWav(file.content.bytes(), media_.sample_rate, limits_));
    const absl::StatusOr<Tensor> tensor = SoundToTensor(sound, input->desc);
    if (!tensor.ok())
      return WithContext(tensor.status(), "input " + Quote(input->name));
    result_.sample_rate = sound.rate;
    Tell(file, "sound at ", sound.rate, " Hz",
         sound.changes.empty() ? "" : ", ", absl::StrJoin(sound.changes, ", "));
    return Give(*input, tensor, file);
  }

  absl::Status ReadArchive(const InputFile& file) {
    TARN_ASSIGN_OR_RETURN(const NpzReader archive,
                          NpzReader::Open(file.content.bytes(), limits_));
    const std::vector<std::string>& names = archive.names();
    std::vector<std::string> unused;
    for (size_t i = 0; i < names.size(); ++i) {
      // An old file's constant is no input, so its array is a stray like
      // others.
      if (file.input == nullptr && optional_.defaults.contains(names[i])) {
        TARN_RETURN_IF_ERROR(optional_.CheckMayBeGiven(names[i]));
      }
      if (const Var* input = InputForArray(file, names[i], names.size() == 1)) {
        TARN_RETURN_IF_ERROR(Give(*input, archive.Read(i), file));
        taken_arrays_.emplace(file.path, names[i]);
      } else {
        unused.push_back(names[i]);
      }
    }
    if (unused.size() == names.size() &&
        (file.input != nullptr || !graph_.inputs().empty())) {
      return Invalid("arrays must be named as the inputs: ",
                     file.input ? Quote(file.input->name) : ListInputs(),
                     "; the archive has ", ListNames(names));
    }
    unused_arrays_[file.path] = std::move(unused);
    return absl::OkStatus();
  }

  // A lone array needs no matching name where only one input can be meant.
  const Var* InputForArray(const InputFile& file, const std::string& name,
                           bool alone) {
    if (file.input != nullptr) {
      return alone || file.input->name == name ? file.input : nullptr;
    }
    const Var* input = Find(name);
    if (input != nullptr || !alone || graph_.inputs().size() != 1) return input;
    input = graph_.inputs().front();
    Tell(file, "took its only array, ", Quote(name), ", as input ",
         Quote(input->name));
    return input;
  }

  // Several arguments may each take one array of an archive, so this waits for
  // the last of them.
  void TellOfIgnoredArrays() {
    for (const auto& [path, names] : unused_arrays_) {
      std::vector<std::string> strays;
      std::vector<std::string> passed_over;
      for (const std::string& name : names) {
        if (taken_arrays_.contains({path, name})) continue;
        (Find(name) == nullptr ? strays : passed_over).push_back(name);
      }
      if (!strays.empty()) {
        result_.notices.push_back(
            {path, "ignored arrays that name no input: " + ListNames(strays)});
      }
      if (!passed_over.empty()) {
        result_.notices.push_back(
            {path, "NAME=FILE takes one array, so it ignored " +
                       ListNames(passed_over)});
      }
    }
  }

  absl::Status Give(const Var& input, const absl::StatusOr<Tensor>& tensor,
                    const InputFile& file) {
    TARN_RETURN_IF_ERROR(tensor.status());
    const std::string name = "input " + Quote(input.name);
    const DType from = tensor->dtype();
    const DType to = input.desc.dtype;
    if (result_.tensors.contains(input.name)) {
      return Invalid(name, " is given twice");
    }
    if (!Allows(input.desc, tensor->dims()) ||
        (from != to && !IsConvertible(from, to))) {
      return Invalid(name, " must be ",
                     ToString(input.desc, graph_.dim_names()),
                     ", but the file holds ", ToString(from, tensor->dims()));
    }
    const absl::StatusOr<Tensor> converted = Convert(*tensor, to);
    if (!converted.ok()) return WithContext(converted.status(), name);
    if (from != to) {
      Tell(file, "converted ", name, " from ", Name(from), " to ", Name(to));
    }
    result_.tensors[input.name] = *converted;
    result_.paths[input.name] = file.path;
    return absl::OkStatus();
  }

  const Graph& graph_;
  const OptionalInputs& optional_;
  const MediaOptions& media_;
  const FileLimits& limits_;
  std::map<std::string, const Var*> by_name_;
  std::set<std::pair<std::string, std::string>> taken_arrays_;  // Path, name.
  std::map<std::string, std::vector<std::string>> unused_arrays_;  // By path.
  Inputs result_;
};

}  // namespace

absl::StatusOr<FileArgument> SplitFileArgument(
    const std::string& argument, absl::Span<const std::string> names,
    absl::string_view role) {
  FileArgument file{.path = argument};
  for (const std::string& name : names) {
    if (!absl::StartsWith(argument, name + "=")) continue;
    const std::string path = argument.substr(name.size() + 1);
    if (PathExists(path) || !PathExists(file.path)) file = {name, path};
  }
  const size_t equals = argument.rfind('=');
  if (!file.name && equals != argument.npos && !PathExists(argument) &&
      PathExists(argument.substr(equals + 1))) {
    return Invalid("the model has no ", role, " ",
                   Quote(argument.substr(0, equals)), "; it has ",
                   ListNames(names));
  }
  return file;
}

std::vector<std::string> InputNames(const Graph& graph) {
  std::vector<std::string> names;
  for (const Var* input : graph.inputs()) names.push_back(input->name);
  return names;
}

absl::StatusOr<std::vector<FileArgument>> SplitInputArguments(
    const Graph& graph, const OptionalInputs& optional,
    absl::Span<const std::string> arguments) {
  std::vector<std::string> names = InputNames(graph);
  for (const Var* input : optional.List()) names.push_back(input->name);
  std::vector<FileArgument> files;
  for (const std::string& argument : arguments) {
    for (const auto& [name, reason] : optional.refusals) {
      if (absl::StartsWith(argument, name + "=") && !PathExists(argument)) {
        return optional.CheckMayBeGiven(name);
      }
    }
    TARN_ASSIGN_OR_RETURN(files.emplace_back(),
                          SplitFileArgument(argument, names, "input"));
  }
  return files;
}

bool GivesOnlyOptionalInputs(const FileArgument& argument,
                             const OptionalInputs& optional) {
  const auto is_optional = [&](const std::string& name) {
    return optional.defaults.contains(name);
  };
  if (argument.name) return is_optional(*argument.name);
  // A pipe can be read only once.
  std::error_code error;
  if (optional.defaults.empty() ||
      !std::filesystem::is_regular_file(argument.path, error)) {
    return false;
  }
  const absl::StatusOr<FileBytes> file = FileBytes::Read(argument.path);
  if (!file.ok()) return false;
  if (IsTensorProto(file->bytes())) {
    const absl::StatusOr<NamedTensor> proto = DecodeTensorProto(file->bytes());
    return proto.ok() && is_optional(proto->name);
  }
  if (!IsNpz(file->bytes())) return false;
  const auto archive = NpzReader::Open(file->bytes(), FileLimits());
  return archive.ok() && std::ranges::all_of(archive->names(), is_optional);
}

absl::StatusOr<Inputs> ReadInputs(const Graph& graph,
                                  const OptionalInputs& optional,
                                  absl::Span<const FileArgument> arguments,
                                  const MediaOptions& media,
                                  const FileLimits& limits) {
  return InputReader(graph, optional, media, limits).Read(arguments);
}

absl::Status RefuseForeignFile(absl::string_view bytes,
                               absl::string_view formats) {
  if (bytes.empty()) return Invalid("the file is empty");
  const auto foreign = DescribeForeignFile(bytes, WantedFile::kTensor);
  return Invalid("this is not a ", formats, " file",
                 foreign ? ": it is " + *foreign : "");
}

}  // namespace tarn
