#include "tools/cli/run.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "engine/base/quote.h"
#include "tools/cli/note.h"
#include "tools/cli/summary.h"
#include "tools/files/file_io.h"
#include "tools/files/labels.h"
#include "tools/files/npy.h"
#include "tools/files/npz.h"

namespace tarn {
namespace {

// A list that is one name too long would shift every answer without a sign, so
// it must fit some output exactly.
absl::StatusOr<std::vector<std::string>> ReadLabels(const std::string& path,
                                                    const Plan& plan) {
  TARN_ASSIGN_OR_RETURN(const FileBytes file, FileBytes::Read(path));
  TARN_ASSIGN_OR_RETURN(std::vector<std::string> labels,
                        ParseLabels(file.bytes()));
  std::vector<std::string> counts;
  for (const Port& output : plan.outputs) {
    if (ClassCount(output.dims) == std::ssize(labels)) return labels;
    counts.push_back(absl::StrCat("output ", Quote(output.name), " has ",
                                  ClassCount(output.dims), " classes"));
  }
  return Invalid("it holds ", labels.size(), " labels, but ",
                 absl::StrJoin(counts, " and "));
}

absl::StatusOr<std::vector<NamedTensor>> Compute(const Workload& workload,
                                                 Session& session) {
  const Plan& plan = session.plan();
  std::vector<Tensor> inputs;
  for (const Port& port : plan.inputs)
    inputs.push_back(*workload.Input(port.name));
  TARN_ASSIGN_OR_RETURN(const std::vector<Tensor> results,
                        workload.InModel(session.Run(inputs)));

  std::vector<NamedTensor> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string& name = plan.outputs[i].name;
    // A model may list one tensor twice.
    if (std::ranges::count(outputs, name, &NamedTensor::name) == 0)
      outputs.push_back({name, results[i]});
  }
  return outputs;
}

absl::Status Save(const std::vector<NamedTensor>& outputs,
                  const std::string& path) {
  std::string bytes;
  if (absl::EndsWithIgnoreCase(path, ".npz")) {
    TARN_ASSIGN_OR_RETURN(bytes, EncodeNpz(outputs));
  } else if (outputs.size() == 1) {
    bytes = EncodeNpy(outputs[0].tensor);
  } else {
    return Invalid("a .npy file holds one tensor, but there are ",
                   outputs.size(),
                   " outputs; write a .npz file, or pick one with --output");
  }
  TARN_RETURN_IF_ERROR(WriteFileAtomically(path, bytes));
  for (const auto& [name, tensor] : outputs) {
    if (tensor.dtype() == DType::kBF16)
      Note(path, ": wrote ", Quote(name), " as f32, because NumPy has no bf16");
  }
  return absl::OkStatus();
}

std::string Show(const NamedTensor& output, int top,
                 absl::Span<const std::string> labels) {
  const Tensor& tensor = output.tensor;
  if (ClassCount(tensor.dims()) != std::ssize(labels)) labels = {};
  return absl::StrCat(
      Escape(output.name), ": ", ToString(tensor.dtype(), tensor.dims()), "\n",
      top > 0 ? RankClasses(tensor, top, labels) : Summarize(tensor));
}

}  // namespace

absl::StatusOr<std::string> RunCommand(const WorkloadOptions& workload_options,
                                       const RunOptions& options) {
  TARN_ASSIGN_OR_RETURN(const Workload workload,
                        Workload::Open(workload_options));
  TARN_RETURN_IF_ERROR(workload.CheckAllInputsGiven());
  TARN_ASSIGN_OR_RETURN(Session session, workload.MakeSession());
  absl::StatusOr<std::vector<std::string>> labels = std::vector<std::string>();
  if (!options.labels_path.empty())
    labels = ReadLabels(options.labels_path, session.plan());
  TARN_RETURN_IF_ERROR(WithContext(labels.status(), options.labels_path));

  TARN_ASSIGN_OR_RETURN(const std::vector<NamedTensor> outputs,
                        Compute(workload, session));
  if (!options.out_path.empty()) {
    TARN_RETURN_IF_ERROR(
        WithContext(Save(outputs, options.out_path), options.out_path));
    if (options.top == 0) return "";
  }
  std::string text;
  for (const NamedTensor& output : outputs)
    text += Show(output, options.top, *labels);
  return text;
}

}  // namespace tarn
