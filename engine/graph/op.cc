#include "engine/graph/op.h"

#include "engine/base/status.h"
#include "engine/graph/builder.h"

namespace tarn {

absl::StatusOr<Inferred> Op::InferOutputAttrsFallible(Descs inputs) const {
  absl::StatusOr<Inferred> inferred = held_->Infer(inputs);
  for (size_t i = 0; inferred.ok() && i < inferred->outputs.size(); ++i) {
    const std::optional<Dims>& shape = inferred->outputs[i].shape;
    absl::Status status = shape ? CheckShape(*shape) : absl::OkStatus();
    if (!status.ok()) inferred = std::move(status);
  }
  return inferred;
}

absl::StatusOr<Vars> Op::AddAsOneNode(GraphBuilder& builder,
                                      VarsView inputs) const {
  return builder.AddNode(*this, inputs);
}

}  // namespace tarn
