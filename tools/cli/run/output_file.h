// Writes a run's outputs in the format that a path's ending names.

#ifndef TARN_TOOLS_CLI_RUN_OUTPUT_FILE_H_
#define TARN_TOOLS_CLI_RUN_OUTPUT_FILE_H_

#include <optional>
#include <string>

#include "tools/cli/workload/workload.h"
#include "tools/files/named_tensor.h"

namespace tarn {

// Whether `-o PATH` means one file, rather than a folder.
bool NamesOutputFile(const std::string& path);
// Whether that is a .npy or .npz file.
bool NamesArrayFile(const std::string& path);

// What the integers of a quantized output stand for. Any other is as it is.
absl::StatusOr<Tensor> RealValues(const Tensor& stored,
                                  std::optional<Quantization> quantization);

absl::Status SaveOutputs(absl::Span<const NamedTensor> outputs,
                         const Workload& workload, const std::string& path);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_RUN_OUTPUT_FILE_H_
