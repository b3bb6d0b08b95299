#include "ops/movement/views.h"

#include <utility>
#include <vector>

#include "ops/movement/int_list.h"
#include "ops/movement/slice_region.h"
#include "ops/movement/split.h"
#include "ops/movement/strided.h"
#include "ops/movement/transpose.h"

namespace tarn {
namespace {

// A view of input 0 as it lies now. The other inputs have done their work, in
// deciding the shape.
KernelMatch View(const KernelQuery& query, Dims strides, int64_t offset = 0) {
  KernelMatch match{.inputs = {{query.inputs[0].strides}},
                    .outputs = {{std::move(strides)}},
                    .view_offsets = {offset}};
  for (size_t i = 1; i < query.inputs.size(); ++i) {
    match.inputs.push_back(OperandLayout::Consumed(query.inputs[i]));
  }
  return match;
}

absl::StatusOr<KernelMatch> MatchReshape(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  const Dims& target = query.outputs[0].dims;
  if (auto strides = ReshapedStrides(x.dims, x.strides, target)) {
    return View(query, *std::move(strides));
  }
  const Dims wanted = StridesThatReshape(x.dims, x.strides, target);
  KernelMatch match = View(query, *ReshapedStrides(x.dims, wanted, target));
  match.inputs[0] = {wanted};
  return match;
}

absl::StatusOr<KernelMatch> MatchTranspose(const KernelQuery& query) {
  return View(
      query, Permuted(query.inputs[0].strides, query.op.As<Transpose>()->perm));
}

absl::StatusOr<KernelMatch> MatchSlice(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  std::vector<TensorDesc> descs = {{x.dtype, x.dims}};
  for (size_t i = 1; i < query.inputs.size(); ++i) {
    const Tensor* list = query.inputs[i].constant;
    if (list == nullptr) return Decline("the bounds are not constant");
    descs.push_back(TensorDesc::Of(*list));
  }
  TARN_ASSIGN_OR_RETURN(const auto region, SliceRegion::Of(descs));
  return View(query, region->Strides(x.strides), region->Offset(x.strides));
}

absl::StatusOr<KernelMatch> MatchSplit(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  const int axis = FromFront(query.op.As<Split>()->axis, x.rank());
  KernelMatch match = View(query, x.strides);
  int64_t start = 0;
  for (size_t i = 1; i < query.outputs.size(); ++i) {
    start += query.outputs[i - 1].dims[axis];
    match.outputs.push_back({x.strides});
    match.view_offsets.push_back(
        query.outputs[i].size() == 0 ? 0 : start * x.strides[axis]);
  }
  return match;
}

absl::StatusOr<KernelMatch> MatchExpand(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  return View(query,
              BroadcastStrides(x.dims, x.strides, query.outputs[0].rank()));
}

}  // namespace

const KernelCandidate kReshapeView = {"view", MatchReshape, nullptr};
const KernelCandidate kTransposeView = {"view", MatchTranspose, nullptr};
const KernelCandidate kSliceView = {"view", MatchSlice, nullptr};
const KernelCandidate kSplitView = {"view", MatchSplit, nullptr};
const KernelCandidate kExpandView = {"view", MatchExpand, nullptr};

}  // namespace tarn
