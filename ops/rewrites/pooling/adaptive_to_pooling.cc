#include "ops/movement/int_list.h"
#include "ops/pooling/problem.h"
#include "ops/reduction/reduce.h"
#include "ops/rewrites/pooling/rewrites.h"

namespace tarn {
namespace pooling {
namespace {

// The pools' own kernels are laid out for one size of image, and Reduce's are
// not.
Vars GlobalPoolToReduce(const Node& node, const AdaptivePooling& op,
                        Rewriter& builder) {
  using Mode = AdaptivePooling::Mode;
  const TensorDesc& x = node.inputs[0]->desc;
  const std::optional<Tensor>& size = node.inputs.back()->desc.value;
  if ((op.mode != Mode::kAverage && op.mode != Mode::kMax) ||
      op.indices != PoolIndices::kNone || x.dtype != DType::kF32 || !x.shape ||
      !size || size->ToInts().value_or(Dims()) != Dims(size->size(), 1)) {
    return {};
  }
  const auto roles = AxisRoles::Of(*x.shape, op.spatial_rank, op.format);
  if (!roles.ok()) return {};
  const Dims all = FirstAxes(std::ssize(*x.shape));
  const DimsView axes = roles->SpatialPart(all);
  const Reduce reduce = {
      .mode = op.mode == Mode::kMax ? Reduce::Mode::kMax : Reduce::Mode::kMean,
      .axes = Dims(axes.begin(), axes.end()),
      .keep_dims = true};
  return {builder.Apply(reduce, {node.inputs[0]})};
}

Vars AdaptiveToPooling(const Node& node, Rewriter& builder) {
  const auto* adaptive = node.op.As<AdaptivePooling>();
  if (adaptive == nullptr) return {};
  if (!node.validated) return GlobalPoolToReduce(node, *adaptive, builder);
  Var* x = node.inputs[0];
  const Problem problem =
      ProblemOf(*adaptive, *x->desc.shape, *node.outputs[0]->desc.shape);

  Pooling op = WithoutWindows(*adaptive);
  op.spatial_rank = problem.roles.spatial_rank();
  for (const Axis& axis : absl::MakeSpan(problem.axes).last(op.spatial_rank)) {
    if (axis.is_irregular || axis.output == 0) return {};
    op.window.push_back(axis.window);
    op.strides.push_back(axis.stride);
  }
  return builder.ApplyAll(op, {x}).value_or(Vars{});
}

}  // namespace
}  // namespace pooling

constexpr Rewrite kAdaptiveToPooling = {"adaptive_to_pooling", Stage::kFuse,
                                        pooling::AdaptiveToPooling,
                                        /*takes_open_sizes=*/true};

}  // namespace tarn
