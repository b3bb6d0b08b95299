#include "ops/matmul/xnnpack_kernel.h"

#include <memory>

#include "ops/matmul/matmul.h"
#include "ops/matmul/matmul_kernels.h"
#include "ops/matmul/xnnpack_product.h"

namespace tarn {
namespace {

constexpr absl::string_view kName = "fully_connected_xnnpack";

absl::StatusOr<XnnpackProduct> Describe(const KernelQuery& query) {
  const MatMul& op = *query.op.As<MatMul>();
  const Operand& a = query.inputs[0];
  const Operand& b = query.inputs[1];
  if (b.constant == nullptr || b.rank() != 2) {
    return Decline("the right factor is not one constant matrix");
  }
  const Operand& y = query.outputs[0];
  return XnnpackProduct{
      .shape = {.batch = y.size() / y.dims.back(),
                .group_inputs = a.dims.back(),
                .group_outputs = y.dims.back()},
      .epilogue = op.epilogue,
      .channel_axis = a.rank() - 1,
      .weight_axes = op.transpose_b ? Dims{0, 1} : Dims{1, 0}};
}

absl::StatusOr<KernelMatch> MatchAlone(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(const XnnpackProduct product, Describe(query));
  return product.Match(query);
}

absl::StatusOr<KernelMatch> MatchRanked(const KernelQuery& query) {
  TARN_ASSIGN_OR_RETURN(const XnnpackProduct product, Describe(query));
  return RankXnnpack(product, query, {kFullyConnected});
}

absl::StatusOr<std::unique_ptr<Kernel>> Prepare(const KernelQuery& query,
                                                WeightCache& /*weights*/) {
  return Describe(query)->Prepare(query);
}

}  // namespace

constexpr KernelCandidate kXnnpackFullyConnected = {kName, MatchRanked,
                                                    Prepare};
constexpr KernelCandidate kXnnpackFullyConnectedAlone = {kName, MatchAlone,
                                                         Prepare};

}  // namespace tarn
