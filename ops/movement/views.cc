#include "ops/movement/views.h"

#include <utility>
#include <vector>

#include "engine/compiler/hook_kernel.h"
#include "ops/movement/int_list.h"
#include "ops/movement/ordered_like.h"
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
    const Operand& list = query.inputs[i];
    match.inputs.push_back(list.constant == nullptr
                               ? OperandLayout::Plain(list)
                               : OperandLayout::Consumed(list));
  }
  return match;
}

// A dense layout in which x has the target's shape whatever the sizes turn out
// to be: the axes that change must be one run in memory.
Dims StridesThatAlwaysReshape(const Operand& x, DimsView target) {
  DimsView from = x.exact_dims();
  int64_t begin = 0;
  for (; !from.empty() && !target.empty() && from[0] == target[0] &&
         from[0] != kOpenDim;
       ++begin) {
    from.remove_prefix(1);
    target.remove_prefix(1);
  }
  while (!from.empty() && !target.empty() && from.back() == target.back() &&
         from.back() != kOpenDim) {
    from.remove_suffix(1);
    target.remove_suffix(1);
  }
  Dims merged = x.dims;
  const auto run = merged.erase(merged.begin() + begin,
                                merged.begin() + begin + from.size());
  merged.insert(run,
                ElementCount(DimsView(x.dims).subspan(begin, from.size())));
  return StridesThatReshape(x.dims, x.strides, merged);
}

absl::StatusOr<KernelMatch> MatchReshape(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  const Dims& target = query.outputs[0].dims;
  if (query.is_bounded) {
    const Dims wanted =
        StridesThatAlwaysReshape(x, query.outputs[0].exact_dims());
    const std::optional<Dims> strides = ReshapedStrides(x.dims, wanted, target);
    if (!strides) return Decline("the bounds of its two shapes do not agree");
    KernelMatch match = View(query, *strides);
    match.inputs[0] = {wanted};
    return match;
  }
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

// A part of a bounded tensor is not dense, and so cannot be a view.
absl::StatusOr<KernelMatch> MatchCopyInOrder(const KernelQuery& query) {
  if (!query.is_bounded) return Decline("the sizes are static");
  KernelMatch match = KernelMatch::AllPlain(query);
  match.inputs[0] = OperandLayout::Any(query.inputs[0]);
  for (size_t i = 0; i < query.outputs.size(); ++i) {
    match.outputs[i] = OrderedLike(query.inputs[0], query.outputs[i]);
  }
  return match;
}

absl::StatusOr<KernelMatch> MatchShape(const KernelQuery& query) {
  return KernelMatch{.inputs = {OperandLayout::Any(query.inputs[0])},
                     .outputs = {OperandLayout::Plain(query.outputs[0])}};
}

}  // namespace

const KernelCandidate kReshapeView = {
    .name = "view", .match = MatchReshape, .takes_bounded = true};
const KernelCandidate kTransposeView = {
    .name = "view", .match = MatchTranspose, .takes_bounded = true};
const KernelCandidate kSliceCopy = {"slice", MatchCopyInOrder, PrepareHook};
const KernelCandidate kSplitCopy = {"split", MatchCopyInOrder, PrepareHook};
const KernelCandidate kShapeKernel = {"sizes", MatchShape, PrepareHook};
const KernelCandidate kSliceView = {"view", MatchSlice, nullptr};
const KernelCandidate kSplitView = {"view", MatchSplit, nullptr};
const KernelCandidate kExpandView = {"view", MatchExpand, nullptr};

}  // namespace tarn
