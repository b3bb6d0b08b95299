// Which activations are rounded to bytes, once it is known which layers are
// int8.
//
// The input of a static layer is. So is whatever lies on the way from one such
// layer to another, if every operator there can run on bytes. The rest stays in
// float, where rounding would cost accuracy and save no time.

#ifndef TARN_TOOLS_CLI_QUANTIZE_BYTE_TENSORS_H_
#define TARN_TOOLS_CLI_QUANTIZE_BYTE_TENSORS_H_

#include <vector>

#include "absl/types/span.h"
#include "engine/graph/graph.h"
#include "tools/cli/quantize/layers.h"
#include "tools/cli/quantize/statistics.h"

namespace tarn {

// Tensors that share one scale and zero point, as the parts of a Concat do.
struct ByteGroup {
  std::vector<const Var*> members;
  // Those that something computes with, rather than just passes on. They alone
  // decide the range.
  std::vector<const Var*> ends;
  // Readers in float of a member that exists in float anyway, as a model's
  // input does. They take it unrounded.
  std::vector<Use> exact_uses;
};

// No group holds a var of `barred`, which is by id and may be empty. No static
// layer of `int8` may read one.
std::vector<ByteGroup> FindByteTensors(const Graph& graph,
                                       absl::Span<const Layer> layers,
                                       const LayerSet& int8,
                                       const std::vector<bool>& barred);

// The result of a Relu or a clamp that alone reads `var`; or null.
const Var* ClampedResult(const Var* var);

// The values of `var` that make a difference. Outside them, the activation that
// reads it is flat.
ValueRange TellingRange(const Var* var);

}  // namespace tarn

#endif  // TARN_TOOLS_CLI_QUANTIZE_BYTE_TENSORS_H_
