// Writes the quantized graph, in the spellings that ONNX files use too.
//
//   static   Quantize and Dequantize on the input; Dequantize on the weights
//   dynamic  DynamicQuantize, IntegerMatMul, Cast, Mul by the scales, Add
//   table    a Gather of i8 rows, Cast, and Mul by the rows' scales

#ifndef TARN_TOOLS_CLI_QUANTIZE_INT8_GRAPH_H_
#define TARN_TOOLS_CLI_QUANTIZE_INT8_GRAPH_H_

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "tools/cli/quantize/byte_tensors.h"
#include "tools/cli/quantize/calibration.h"
#include "tools/cli/quantize/layers.h"

namespace tarn {

// A float graph, with all that is needed to quantize any of its layers.
struct CalibratedGraph {
  std::vector<ByteGroup> ByteTensors(const LayerSet& int8) const {
    return FindByteTensors(graph, layers, int8, calibration.not_finite);
  }

  Graph graph;
  std::vector<Layer> layers;
  Calibration calibration;
};

// The layers of `int8` get i8 weights, and the tensors of `groups` are rounded
// to bytes. Those must include the inputs of the static layers.
absl::StatusOr<Graph> MakeInt8Graph(const CalibratedGraph& source,
                                    const LayerSet& int8,
                                    absl::Span<const ByteGroup> groups);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_INT8_GRAPH_H_
