#include "tools/cli/workload/input_series.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "engine/base/quote.h"
#include "engine/base/status.h"
#include "tools/cli/print/console.h"
#include "tools/cli/print/name_list.h"
#include "tools/files/file_io.h"
#include "tools/files/jpeg.h"
#include "tools/files/npy.h"
#include "tools/files/paths.h"
#include "tools/files/png.h"

namespace tarn {
namespace {

namespace fs = std::filesystem;

// Pictures that Tarn cannot read count too: to skip one would hide a gap in the
// results.
constexpr absl::string_view kInputEndings[] = {
    ".npy",  ".npz", ".pb",  ".png",  ".jpg",  ".jpeg",
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jxl",
    ".pgm",  ".ppm", ".tif", ".tiff", ".webp", ".wav"};

bool IsMeantAsInput(const std::string& path) {
  if (IsFolder(path)) return false;
  for (const absl::string_view ending : kInputEndings) {
    if (absl::EndsWithIgnoreCase(path, ending)) return true;
  }
  const absl::StatusOr<FileBytes> file = FileBytes::Read(path);
  return file.ok() && (IsNpy(file->bytes()) || IsPng(file->bytes()) ||
                       IsJpeg(file->bytes()));
}

absl::Status AddFolder(const FileArgument& folder,
                       std::vector<FileArgument>& files) {
  TARN_ASSIGN_OR_RETURN(const std::vector<std::string> names,
                        ListFolder(folder.path));
  std::vector<std::string> skipped;
  for (const std::string& name : names) {
    const std::string path = fs::path(folder.path) / name;
    if (IsMeantAsInput(path)) {
      files.push_back({folder.name, path});
    } else {
      skipped.push_back(name);
    }
  }
  if (skipped.size() == names.size()) {
    return Invalid(Escape(folder.path),
                   ": the folder holds no pictures or arrays",
                   names.empty() ? "" : ", only " + ListNames(names));
  }
  if (!skipped.empty()) {
    Note(Escape(folder.path),
         ": skipped what is no picture or array: ", ListNames(skipped));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<FileArgument> InputSeries::FilesOf(size_t index) const {
  std::vector<FileArgument> files = fixed;
  files.insert(files.begin() + static_cast<ptrdiff_t>(position),
               varying[index]);
  return files;
}

absl::StatusOr<InputSeries> MakeInputSeries(
    const Graph& graph, const OptionalInputs& optional,
    absl::Span<const std::string> arguments,
    absl::Span<const StateSpec> state) {
  TARN_ASSIGN_OR_RETURN(const std::vector<FileArgument> files,
                        SplitInputArguments(graph, optional, arguments));
  // A file that only replaces defaults, or starts the state, is no run of its
  // own.
  std::vector<bool> is_extra;
  const auto is_state = [&](const std::string& name) {
    return std::ranges::count(state, name, &StateSpec::input) > 0;
  };
  bool has_one_input =
      std::ssize(graph.inputs()) -
          std::ranges::count_if(graph.inputs(), is_state, &Var::name) ==
      1;
  for (const FileArgument& file : files) {
    is_extra.push_back(GivesOnlyOptionalInputs(file, optional) ||
                       (file.name && is_state(*file.name)));
    if (is_extra.back() && IsFolder(file.path)) has_one_input = false;
  }
  const bool lists_runs =
      has_one_input && std::count(is_extra.begin(), is_extra.end(), false) > 1;
  InputSeries series;
  for (size_t i = 0; i < files.size(); ++i) {
    const FileArgument& file = files[i];
    if (IsFolder(file.path)) {
      if (!has_one_input && !series.varying.empty()) {
        return Invalid(Escape(file.path),
                       ": a model with several inputs takes one folder; "
                       "put the inputs of each run into one .npz file");
      }
      series.position = series.fixed.size();
      TARN_RETURN_IF_ERROR(AddFolder(file, series.varying));
    } else if (lists_runs && !is_extra[i]) {
      series.varying.push_back(file);
    } else {
      series.fixed.push_back(file);
    }
  }
  return series;
}

}  // namespace tarn
