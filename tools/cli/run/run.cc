#include "tools/cli/run/run.h"

#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "tools/cli/print/console.h"
#include "tools/cli/print/summary.h"
#include "tools/cli/run/output_file.h"
#include "tools/cli/run/output_folder.h"
#include "tools/cli/run/report.h"
#include "tools/cli/workload/first_notices.h"
#include "tools/cli/workload/input_series.h"
#include "tools/cli/workload/limit_flags.h"
#include "tools/cli/workload/progress_bar.h"
#include "tools/cli/workload/runner.h"
#include "tools/cli/workload/write_guard.h"
#include "tools/files/labels.h"

namespace tarn {
namespace {

constexpr int kTopWithLabels = 5;

// A list that is one name too long would shift every answer without a sign, so
// it must fit some output exactly.
absl::Status CheckLabelCount(int64_t count,
                             absl::Span<const NamedTensor> outputs) {
  std::vector<std::string> counts;
  for (const auto& [name, tensor] : outputs) {
    if (ClassCount(tensor.dims()) == count) return absl::OkStatus();
    counts.push_back(absl::StrCat("output ", Quote(name), " has ",
                                  ClassCount(tensor.dims()), " classes"));
  }
  return Invalid("it holds ", count, " labels, but ",
                 absl::StrJoin(counts, " and "));
}

class RunJob {
 public:
  RunJob(Workload& workload, const RunOptions& options, WriteGuard& guard)
      : workload_(workload),
        options_(options),
        guard_(guard),
        runner_(workload) {}

  absl::Status Run(const InputSeries& series) {
    labels_ = workload_.model().metadata().labels;
    if (!options_.labels_path.empty()) {
      TARN_ASSIGN_OR_RETURN(labels_, ReadLabels(options_.labels_path));
    }
    TARN_RETURN_IF_ERROR(PrepareFolder(series));
    return series.varying.empty() ? RunOnce(series.fixed) : RunEach(series);
  }

 private:
  absl::Status PrepareFolder(const InputSeries& series) {
    const std::string& path = options_.out_path;
    if (path.empty()) return absl::OkStatus();
    if (NamesOutputFile(path)) {
      if (series.varying.size() <= 1) return absl::OkStatus();
      return Invalid(Escape(path), ": one file cannot hold the results of ",
                     series.varying.size(), " inputs; give -o a folder");
    }
    TARN_ASSIGN_OR_RETURN(folder_, OutputFolder::Create(path, guard_));
    return absl::OkStatus();
  }

  absl::Status RunOnce(absl::Span<const FileArgument> files) {
    RunReport report = StartReport(files.empty() ? nullptr : &files.front());
    absl::Status status = workload_.TakeInputs(files);
    if (status.ok()) status = Compute(report);
    if (!status.ok()) report.error = Explain(status);
    TARN_RETURN_IF_ERROR(
        Print(options_.json ? ToJson(report) : ToText(report)));
    return status;
  }

  absl::Status RunEach(const InputSeries& series) {
    const int64_t count = std::ssize(series.varying);
    int64_t failures = 0;
    ProgressBar progress(count);
    for (int64_t i = 0; i < count; ++i) {
      progress.Show(i);
      const std::string place = Escape(series.varying[i].path) + ":";
      RunReport report = StartReport(&series.varying[i]);
      absl::Status status = SetInputs(series.FilesOf(i));
      if (failures < i) workload_.ForgetStateFrom(series.fixed);
      if (status.ok()) status = Compute(report);
      if (!status.ok()) {
        ++failures;
        report.error = Explain(status);
        Note(absl::StartsWith(report.error, place) ? "" : place + " ",
             report.error);
      }
      std::string text = options_.json ? ToJson(report) : ToText(report);
      if (!options_.json && !text.empty()) {
        text = absl::StrCat(place, "\n", text, "\n");
      }
      TARN_RETURN_IF_ERROR(Print(text));
    }
    if (failures == 0) return absl::OkStatus();
    return Invalid(failures, " of ", count, " inputs failed");
  }

  // A file's result has the same name whether or not those before it fail.
  RunReport StartReport(const FileArgument* input) {
    RunReport report{.saved = options_.out_path};
    if (input != nullptr) report.input = input->path;
    if (folder_) {
      report.saved = folder_->NextPath(report.input.value_or("outputs"));
    }
    return report;
  }

  // One picture that is too large for the machine must not end the others.
  absl::Status SetInputs(absl::Span<const FileArgument> files) try {
    TARN_ASSIGN_OR_RETURN(const auto notices, workload_.SetInputs(files));
    notices_.Tell(workload_, notices);
    return absl::OkStatus();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  }

  absl::Status Compute(RunReport& report) {
    TARN_ASSIGN_OR_RETURN(const std::vector<NamedTensor> outputs,
                          runner_.Run());
    report.pictures = workload_.pictures();
    if (!options_.labels_path.empty()) {
      TARN_RETURN_IF_ERROR(
          WithContext(CheckLabelCount(std::ssize(labels_), outputs),
                      Escape(options_.labels_path)));
    }
    if (!report.saved.empty()) {
      const std::string place = Escape(report.saved);
      TARN_RETURN_IF_ERROR(
          WithContext(SaveOutputs(outputs, workload_, report.saved), place));
      for (const auto& [name, tensor] : outputs) {
        if (tensor.dtype() == DType::kBF16 && NamesArrayFile(report.saved) &&
            notices_.IsNew("bf16 " + name))
          Note(place, ": wrote ", Quote(name),
               " as f32, because NumPy has no bf16");
      }
    }
    for (const NamedTensor& output : outputs) {
      report.outputs.push_back(Show(output));
    }
    return absl::OkStatus();
  }

  ShownOutput Show(const NamedTensor& output) const {
    const bool is_labelled =
        !labels_.empty() &&
        ClassCount(output.tensor.dims()) == std::ssize(labels_);
    // A model's own labels rank only what they fit, and leave -o silent.
    const bool ranks = !options_.labels_path.empty() ||
                       (is_labelled && options_.out_path.empty());
    ShownOutput shown{
        output, options_.top == 0 && ranks ? kTopWithLabels : options_.top};
    if (is_labelled) shown.labels = labels_;
    shown.quantization = FindQuantization(
        workload_.model().metadata().output_quantization, output.name);
    return shown;
  }

  Workload& workload_;
  const RunOptions& options_;
  WriteGuard& guard_;
  WorkloadRunner runner_;
  std::vector<std::string> labels_;
  std::optional<OutputFolder> folder_;
  FirstNotices notices_;
};

}  // namespace

absl::Status RunCommand(const WorkloadOptions& workload_options,
                        const RunOptions& options) {
  WriteGuard guard(workload_options);
  guard.Reads(FileRole::kLabels, options.labels_path);
  guard.Writes("-o", options.out_path);
  TARN_RETURN_IF_ERROR(guard.Check());
  TARN_ASSIGN_OR_RETURN(Workload workload, Workload::Load(workload_options));
  TARN_ASSIGN_OR_RETURN(
      const InputSeries series,
      MakeInputSeries(workload.model().graph(),
                      workload.model().optional_inputs(),
                      workload_options.inputs, workload.state()));
  guard.Reads(FileRole::kInput, series.varying);  // Now with those in folders.
  TARN_RETURN_IF_ERROR(guard.Check());
  return RunJob(workload, options, guard).Run(series);
}

}  // namespace tarn
