#include "ops/movement/transpose.h"

#include <algorithm>

#include "engine/base/status.h"
#include "ops/movement/copying.h"
#include "ops/movement/int_list.h"
#include "ops/movement/strided.h"

namespace tarn {

absl::StatusOr<Inferred> Transpose::InferOutputAttrsFallible(
    Descs inputs) const {
  TARN_RETURN_IF_ERROR(CheckInputCount(inputs, 1));
  const std::optional<Dims>& shape = inputs[0].shape;
  if (!perm.empty()) {
    const Dims axes = FirstAxes(std::ssize(shape ? *shape : perm));
    if (perm.size() > kMaxRank ||
        !std::is_permutation(perm.begin(), perm.end(), axes.begin(),
                             axes.end())) {
      return Invalid("perm ", ToString(perm), " must list each axis of ",
                     ToString(inputs[0]), " once");
    }
    if (!shape) return CopiedFromFirst(inputs, Dims(perm.size(), kOpenDim));
  }
  if (!shape) return CopiedFromFirst(inputs, std::nullopt);
  return CopiedFromFirst(inputs, Permuted(*shape, perm));
}

absl::Status Transpose::ApplyOnPhysicalTensor(const RunArgs& args) const {
  const TensorView& x = args.inputs[0];
  const TensorView& y = args.outputs[0];
  CopyTensor({x.dtype, y.dims, Permuted(x.strides, perm), x.data}, y,
             args.threads);
  return absl::OkStatus();
}

}  // namespace tarn
