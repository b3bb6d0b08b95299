// `tarn quantize`: writes a model in int8, and says what that gains and loses.
// docs/quantize.md describes the method. The steps, each in its own file:
//
//   float_graph    simplify the model
//   layers         find the nodes whose weights can be int8
//   calibration    watch the activations on the samples, and round the weights
//   byte_tensors   choose the activations that are rounded too
//   int8_graph     write the graph for some choice of layers
//   layer_errors   measure what each layer loses

#ifndef TARN_TOOLS_CLI_QUANTIZE_QUANTIZE_H_
#define TARN_TOOLS_CLI_QUANTIZE_QUANTIZE_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "tools/cli/workload/workload.h"

namespace tarn {

struct QuantizeOptions {
  std::string out_path;
  // Layers stay in float until the relative error is no larger.
  std::optional<double> max_error;
  bool json = false;
};

absl::Status QuantizeCommand(const WorkloadOptions& workload_options,
                             const QuantizeOptions& options);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_QUANTIZE_H_
