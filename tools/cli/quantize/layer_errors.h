// Finds what each layer loses, by quantizing it alone and running the model.

#ifndef TARN_TOOLS_CLI_QUANTIZE_LAYER_ERRORS_H_
#define TARN_TOOLS_CLI_QUANTIZE_LAYER_ERRORS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/quantize/int8_graph.h"
#include "tools/cli/quantize/samples.h"

namespace tarn {

// The relative error of the model's outputs, by layer, on a few of the
// calibration samples. It is 0 for a layer that cannot be quantized.
absl::StatusOr<std::vector<double>> MeasureLayerErrors(
    const CalibratedGraph& source, Samples& samples);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_LAYER_ERRORS_H_
