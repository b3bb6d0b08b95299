// The outline of an ONNX or .tflite model that LoadModel refuses.

#ifndef TARN_TOOLS_CLI_INSPECT_UNSUPPORTED_MODEL_H_
#define TARN_TOOLS_CLI_INSPECT_UNSUPPORTED_MODEL_H_

#include "absl/status/statusor.h"
#include "tools/cli/inspect/outline.h"
#include "tools/cli/workload/workload.h"

namespace tarn {

// `refusal` is the error of opening the workload. It is passed on, unless
// unsupported nodes or inputs account for it, or hid damage to the file.
absl::StatusOr<Outline> OutlineUnsupportedModel(const WorkloadOptions& options,
                                                const absl::Status& refusal);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_INSPECT_UNSUPPORTED_MODEL_H_
