// The layers of a float graph: the nodes whose weights can become int8.

#ifndef TARN_TOOLS_CLI_QUANTIZE_LAYERS_H_
#define TARN_TOOLS_CLI_QUANTIZE_LAYERS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/graph/graph.h"
#include "tools/cli/quantize/weights.h"

namespace tarn {

struct Layer {
  enum class Form : uint8_t {
    kStatic,   // A product whose input has a calibrated range.
    kDynamic,  // A MatMul that finds its input's range in each run.
    kTable,    // A Gather of rows, such as an embedding.
  };

  // Only for a product.
  const Var* input() const { return node->inputs[0]; }
  const Var* output() const { return node->outputs[0]; }

  // The node's name, or else its result's.
  const std::string& name() const {
    return node->origin.name.empty() ? output()->name : node->origin.name;
  }

  const Node* node;
  Form form;
  WeightMatrix weights;
  int channel_axis = -1;  // Of a product's input and output.
};

// Whether each layer is in some set, in the order of FindLayers.
using LayerSet = std::vector<bool>;

// In the order of `graph`, which MakeFloatGraph made and which must outlive
// them.
absl::StatusOr<std::vector<Layer>> FindLayers(const Graph& graph);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_LAYERS_H_
