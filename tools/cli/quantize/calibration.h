// Runs the float graph on the samples twice: for the extremes and means of its
// activations, and then for their histograms. What it learns serves any choice
// of int8 layers.

#ifndef TARN_TOOLS_CLI_QUANTIZE_CALIBRATION_H_
#define TARN_TOOLS_CLI_QUANTIZE_CALIBRATION_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "tools/cli/quantize/byte_tensors.h"
#include "tools/cli/quantize/layers.h"
#include "tools/cli/quantize/samples.h"
#include "tools/cli/quantize/statistics.h"
#include "tools/cli/quantize/weights.h"

namespace tarn {

struct CalibratedLayer {
  std::string obstacle;  // Why it must stay in float, and so has no `weights`.
  Int8Weights weights;
};

struct Calibration {
  // The layers without an obstacle.
  LayerSet Quantizable() const;

  ByteScale ScaleOf(const ByteGroup& group) const;

  std::vector<CalibratedLayer> layers;
  std::vector<bool> not_finite;         // By var id.
  std::map<int, Histogram> histograms;  // Likewise.
};

absl::StatusOr<Calibration> Calibrate(const Graph& graph,
                                      absl::Span<const Layer> layers,
                                      Samples& samples);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_CALIBRATION_H_
