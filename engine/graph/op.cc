#include "engine/graph/op.h"

#include "engine/base/status.h"
#include "engine/graph/builder.h"

namespace tarn {

absl::StatusOr<Inferred> Op::InferOutputAttrsFallible(Descs inputs) const {
  TARN_ASSIGN_OR_RETURN(Inferred inferred, held_->Infer(inputs));
  for (const TensorDesc& output : inferred.outputs) {
    if (output.shape) TARN_RETURN_IF_ERROR(CheckShape(*output.shape));
  }
  return inferred;
}

absl::StatusOr<Vars> Op::AddAsOneNode(GraphBuilder& builder,
                                      VarsView inputs) const {
  return builder.AddNode(*this, inputs);
}

}  // namespace tarn
