#include "ops/convolution/xnnpack_kernel.h"

#include <memory>

#include "ops/convolution/geometry.h"
#include "ops/convolution/kernels.h"
#include "ops/matmul/xnnpack_product.h"

namespace tarn {
namespace {

constexpr absl::string_view kName = "convolution_xnnpack";

absl::StatusOr<XnnpackProduct> Describe(const KernelQuery& query) {
  const Convolution& op = *query.op.As<Convolution>();
  const Operand& weights = query.inputs[1];
  if (weights.constant == nullptr) {
    return Decline("the weights are not constant");
  }
  if (weights.rank() > 4) return Decline("it has three spatial axes");
  const ConvolutionGeometry g(op, query.inputs[0].dims, weights.dims);
  return XnnpackProduct{
      .shape = {g.batch, g.groups, g.group_inputs, g.group_outputs, g.y, g.x},
      .epilogue = op.epilogue,
      .channel_axis = 1,
      .weight_axes = weights.rank() == 4 ? Dims{0, 2, 3, 1} : Dims{0, 2, 1}};
}

absl::StatusOr<KernelMatch> MatchAlone(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(const XnnpackProduct product, Describe(query));
  return product.Match(query);
}

absl::StatusOr<KernelMatch> MatchRanked(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(const XnnpackProduct product, Describe(query));
  return RankXnnpack(product, query, OwnConvolutionKernels());
}

absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const KernelQuery& query,
                                                WeightCache& /*weights*/) {
  return Describe(query)->Prepare(query);
}

}  // namespace

constexpr KernelCandidate kXnnpackConvolution = {kName, MatchRanked, Prepare};
constexpr KernelCandidate kXnnpackConvolutionAlone = {kName, MatchAlone,
                                                      Prepare};

}  // namespace tarn
