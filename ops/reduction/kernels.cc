#include "ops/reduction/kernels.h"

#include <algorithm>

#include "engine/compiler/hook_kernel.h"
#include "ops/reduction/arg_reduce.h"
#include "ops/reduction/reduce.h"

namespace tarn {
namespace {

// `reduced` ascends.
OperandLayout OutputLayout(const KernelQuery& query, DimsView reduced) {
  const Operand& x = query.inputs[0];
  const Operand& output = query.outputs[0];
  Dims order;
  for (const int64_t axis : AxisOrder(x.dims, x.strides)) {
    const auto place = std::lower_bound(reduced.begin(), reduced.end(), axis);
    if (output.rank() == x.rank()) {
      order.push_back(axis);
    } else if (place == reduced.end() || *place != axis) {
      order.push_back(axis - (place - reduced.begin()));
    }
  }
  return {.strides = StridesInOrder(output.dims, order)};
}

absl::StatusOr<KernelMatch> MatchReduce(const KernelQuery& query) {
  if (query.inputs.size() > 1) return Decline("the axes are not a parameter");
  const Operand& x = query.inputs[0];
  TARN_ASSIGN_OR_RETURN(const Dims reduced,
                        query.op.As<Reduce>()->ReducedAxes(x.rank()));
  return KernelMatch{.inputs = {OperandLayout::Any(x)},
                     .outputs = {OutputLayout(query, reduced)},
                     .cost = StreamCost(x.bytes())};
}

absl::StatusOr<KernelMatch> MatchArgReduce(const KernelQuery& query) {
  const Operand& x = query.inputs[0];
  TARN_ASSIGN_OR_RETURN(
      const int axis, NormalizeAxis(query.op.As<ArgReduce>()->axis, x.rank()));
  const Dims dense = StridesInOrder(x.dims, AxisOrder(x.dims, x.strides));
  return KernelMatch{.inputs = {{.strides = dense}},
                     .outputs = {OutputLayout(query, {axis})},
                     .cost = 2 * StreamCost(x.bytes())};
}

}  // namespace

const KernelCandidate kReduceInLayout = {"reduce", MatchReduce, PrepareHook};
const KernelCandidate kArgReduceInLayout = {"arg_reduce", MatchArgReduce,
                                            PrepareHook};

}  // namespace tarn
