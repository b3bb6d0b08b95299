// The scales and zero points among the inputs of ONNX Runtime's operators.

#ifndef TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_OPERANDS_H_
#define TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_OPERANDS_H_

#include "engine/base/status.h"
#include "engine/io/onnx/node.h"
#include "ops/composite/onnx_microsoft.h"
#include "ops/movement/reshape.h"

namespace tarn {

// An input that must be one number for a whole tensor, with rank 0.
inline absl::StatusOr<Var*> PerTensorInput(OnnxNode& node, int index,
                                           absl::string_view name) {
  TARN_RETURN_IF_ERROR(RequireInput(node, index, name));
  Var* x = node.input(index);
  if (x->desc.shape == Dims{}) return x;
  if (x->desc.is_static() && ElementCount(*x->desc.shape) != 1) {
    return Invalid("input ", index, ", ", name, ", must be one number, not ",
                   ToString(x->desc));
  }
  return node.builder().Apply(Reshape{}, {x, node.builder().Ints({})});
}

}  // namespace tarn

#endif  // TARN_OPS_QUANTIZATION_ONNX_MICROSOFT_OPERANDS_H_
