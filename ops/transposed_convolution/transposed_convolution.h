// TransposedConvolution(x, weights[, bias]) over one to three spatial axes:
// each input pixel adds a window to the output, and neighbours' windows lie a
// stride apart. x is [N, C, ...], the weights are [C, M / groups, window...],
// and the result is [N, M, ...].
//
// In a graph it becomes ordinary convolutions; see phases.h.

#ifndef TARN_OPS_TRANSPOSED_CONVOLUTION_TRANSPOSED_CONVOLUTION_H_
#define TARN_OPS_TRANSPOSED_CONVOLUTION_TRANSPOSED_CONVOLUTION_H_

#include <cstdint>

#include "engine/graph/op.h"
#include "ops/window/window.h"

namespace tarn {

struct TransposedConvolution {
  static constexpr absl::string_view kName = "TransposedConvolution";

  void Fields(FieldVisitor& visit);
  bool operator==(const TransposedConvolution&) const = default;

  absl::StatusOr<Inferred> InferOutputAttrsFallible(Descs inputs) const;
  absl::StatusOr<Vars> ApplyOnVarNode(GraphBuilder& builder,
                                      VarsView inputs) const;
  absl::Status ApplyOnPhysicalTensor(const RunArgs& args) const;

  // The lists follow WindowSpec's rules.
  Dims strides = {};
  Dims dilations = {};
  // Cut off the ends of the output. The "same" paddings cut it to the input's
  // size times the stride.
  Dims pads = {};
  Padding padding = Padding::kExplicit;
  // Lengthens the output at its end.
  Dims output_padding = {};
  // If given, the spatial sizes of the output, which overrule `pads`. What is
  // too much is cut off both ends, the odd one at the start unless the padding
  // is kSameUpper; what is missing is added at the end.
  Dims output_sizes = {};
  int64_t groups = 1;
  bool bias = false;
};

}  // namespace tarn

#endif  // TARN_OPS_TRANSPOSED_CONVOLUTION_TRANSPOSED_CONVOLUTION_H_
