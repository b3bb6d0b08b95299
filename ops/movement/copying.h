// What the operators that only copy elements have in common.

#ifndef TARN_OPS_MOVEMENT_COPYING_H_
#define TARN_OPS_MOVEMENT_COPYING_H_

#include <utility>

#include "engine/graph/inference.h"
#include "engine/runtime/kernel.h"
#include "ops/movement/copy.h"

namespace tarn {

// The answer for one output of this shape, whose elements come from input 0.
inline Inferred CopiedFromFirst(Descs inputs, std::optional<Dims> shape) {
  Inferred inferred =
      Inferred::From(inputs, {{inputs[0].dtype, std::move(shape)}});
  inferred.copied_inputs = 1;
  return inferred;
}

// The same where the values of all further inputs decide the shape.
inline Inferred ShapedByTheRest(Descs inputs, std::optional<Dims> shape) {
  Inferred inferred = CopiedFromFirst(inputs, std::move(shape));
  for (int i = 1; i < std::ssize(inputs); ++i) {
    if (inputs[i].value) continue;
    inferred.validated = false;
    inferred.wanted_values.push_back(i);
  }
  return inferred;
}

// Runs an operator that changes nothing but the shape.
inline absl::Status CopyInOrder(const RunArgs& args) {
  const TensorView& y = args.outputs[0];
  CopyTensor({y.dtype, y.dims, y.strides, args.inputs[0].data}, y,
             args.threads);
  return absl::OkStatus();
}

}  // namespace tarn

#endif  // TARN_OPS_MOVEMENT_COPYING_H_
