#include "ops/normalization/kernels.h"

#include <algorithm>

#include "engine/compiler/hook_kernel.h"
#include "ops/normalization/layer_norm.h"
#include "ops/normalization/softmax.h"

namespace tarn {
namespace {

// Without gaps, in the order that the axes have now.
Dims DenseStrides(const Operand& x) {
  return StridesInOrder(x.dims, AxisOrder(x.dims, x.strides));
}

// The same for lines along `axis`. Lines that lie side by side take a lane
// each, so if they are long and few, a copy that makes them rows is faster.
Dims StridesForLines(const KernelQuery& query, int64_t axis) {
  const Operand& x = query.inputs[0];
  if (axis < 0) axis += x.rank();
  Dims strides = DenseStrides(x);
  const int lanes = query.target.lanes();
  if (2 * strides[axis] > lanes || x.dims[axis] < lanes) return strides;
  Dims order = AxisOrder(x.dims, x.strides);
  const auto place = std::ranges::find(order, axis);
  std::rotate(place, place + 1, order.end());
  return StridesInOrder(x.dims, order);
}

// The input and the output get `strides`, and the parameters are plain.
KernelMatch MatchWith(const KernelQuery& query, const Dims& strides,
                      bool in_place) {
  KernelMatch match = {.inputs = {{.strides = strides}},
                       .outputs = {{.strides = strides}},
                       .cost = 2 * StreamCost(query.inputs[0].bytes())};
  for (size_t i = 1; i < query.inputs.size(); ++i) {
    match.inputs.push_back(OperandLayout::Plain(query.inputs[i]));
  }
  if (in_place) match.in_place_inputs = {0};
  return match;
}

absl::StatusOr<KernelMatch> MatchSoftmax(const KernelQuery& query) {
  return MatchWith(query, StridesForLines(query, query.op.As<Softmax>()->axis),
                   /*in_place=*/true);
}

absl::StatusOr<KernelMatch> MatchLayerNorm(const KernelQuery& query) {
  const auto& op = *query.op.As<LayerNorm>();
  const Operand& x = query.inputs[0];
  const bool one_axis = (op.last_axis - op.first_axis) % x.rank() == 0;
  return MatchWith(
      query,
      one_axis ? StridesForLines(query, op.last_axis) : PlainStrides(x.dims),
      /*in_place=*/true);
}

absl::StatusOr<KernelMatch> MatchGroupNorm(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  const bool channels_last = RowPitch(x.dims, x.strides, 1).has_value();
  KernelMatch match = MatchWith(
      query, channels_last ? ChannelsLastStrides(x.dims) : PlainStrides(x.dims),
      /*in_place=*/true);
  if (channels_last) match.outputs[0].slice_axis = 1;
  return match;
}

absl::StatusOr<KernelMatch> MatchLocalResponseNorm(const KernelQuery& query) {
  return MatchWith(query, DenseStrides(query.inputs[0]), /*in_place=*/false);
}

}  // namespace

const KernelCandidate kSoftmaxInLayout = {"softmax", MatchSoftmax, PrepareHook};
const KernelCandidate kLayerNormInLayout = {"layer_norm", MatchLayerNorm,
                                            PrepareHook};
const KernelCandidate kGroupNormInLayout = {"group_norm", MatchGroupNorm,
                                            PrepareHook};
const KernelCandidate kLocalResponseNormInLayout = {
    "local_response_norm", MatchLocalResponseNorm, PrepareHook};

}  // namespace tarn
