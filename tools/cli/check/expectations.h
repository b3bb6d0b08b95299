// From the arguments of --expect to tensors under the names of the model's.
//
// An argument is FILE, NAME=FILE or a folder of ONNX test data. An array of an
// .npz and a .pb bring their own names. What has none (an .npy, NumPy's arr_0,
// a .pb whose name the model lacks) stands for the first output that is left.

#ifndef TARN_TOOLS_CLI_CHECK_EXPECTATIONS_H_
#define TARN_TOOLS_CLI_CHECK_EXPECTATIONS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "engine/graph/graph.h"
#include "tools/cli/workload/inputs.h"
#include "tools/files/file_limits.h"
#include "tools/files/named_tensor.h"

namespace tarn {

// One run, and what it should give.
struct CheckCase {
  std::string source;                // For telling cases apart.
  std::vector<FileArgument> inputs;  // A test data set's own.
  std::vector<FileArgument> expected;
};

// One case, unless the argument is a folder of several test_data_set_N.
absl::StatusOr<std::vector<CheckCase>> FindCheckCases(
    const Graph& graph, absl::Span<const std::string> arguments);

// Names are distinct, but need not be the model's. Leaves out, with a notice,
// arrays that are named as inputs.
absl::StatusOr<std::vector<NamedTensor>> ReadExpected(
    const Graph& graph, absl::Span<const FileArgument> files,
    const FileLimits& limits);

std::vector<std::string> OutputNames(const Graph& graph);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_CHECK_EXPECTATIONS_H_
