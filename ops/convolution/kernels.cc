#include "ops/convolution/kernels.h"

#include <memory>
#include <utility>

#include "ops/convolution/algorithms.h"
#include "ops/convolution/banded.h"
#include "ops/convolution/filters.h"
#include "ops/matmul/packed_product.h"

namespace tarn {
namespace {

absl::Status CheckOperands(const KernelQuery& query) {
  if (query.inputs[1].constant == nullptr) {
    return Decline("the weights are not constant");
  }
  if (GeometryOf(query).reaches_too_far()) {
    return Decline("a stride, a dilation or a pad is too large");
  }
  return CheckPackable(query.op.As<Convolution>()->epilogue, query.inputs);
}

template <const BandAlgorithm& kAlgorithm>
struct InBands {
  static absl::StatusOr<KernelMatch> Match(const KernelQuery& query) {
    TARN_RETURN_IF_ERROR(CheckOperands(query));
    if (query.inputs[1].dtype == DType::kI8 && !kAlgorithm.takes_i8_weights) {
      return Decline("the weights are i8");
    }
    TARN_ASSIGN_OR_RETURN(const double cost,
                          kAlgorithm.cost(GeometryOf(query), query.target));
    KernelMatch match = MatchBands(kAlgorithm, query);
    match.cost = cost;
    return match;
  }

  static absl::StatusOr<std::unique_ptr<Kernel>> Prepare(
      const KernelQuery& query, WeightCache& weights) {
    TARN_ASSIGN_OR_RETURN(auto kernel, PrepareStage(query, weights));
    return MakeBanded(*query.op.As<Convolution>(), query, std::move(kernel));
  }

  static std::optional<BandMatch> MatchStage(const KernelQuery& query) {
    return BandMatch{MatchBands(kAlgorithm, query).inputs, GeometryOf(query).y};
  }

  static absl::StatusOr<std::unique_ptr<BandKernel>> PrepareStage(
      const KernelQuery& query, WeightCache& weights) {
    return kAlgorithm.prepare(query, weights);
  }

  static constexpr BandForm kForm = {MatchStage, PrepareStage};

  static constexpr KernelCandidate Candidate(absl::string_view name,
                                             const BandForm* form = &kForm) {
    return {name, Match, Prepare, form, /*takes_bounded=*/true};
  }
};

absl::StatusOr<KernelMatch> MatchPointwise(const KernelQuery& query) {
  TARN_RETURN_IF_ERROR(CheckOperands(query));
  const ConvolutionGeometry g = GeometryOf(query);
  if (!g.is_pointwise() || g.groups != 1) {
    return Decline("it is not 1x1 with one group, stride 1 and no padding");
  }
  KernelMatch match = MatchBands(kDirect, query);
  match.cost = F32Panels(query.target, g.group_outputs)
                   .Cost(g.batch * g.output_pixels(), g.group_inputs);
  return match;
}

absl::StatusOr<std::unique_ptr<Kernel>> PreparePointwise(
    const KernelQuery& query, WeightCache& weights) {
  TARN_ASSIGN_OR_RETURN(Tensor filters,
                        PackFilters(query, GeometryOf(query), weights));
  return MakePackedProduct(query, query.op.As<Convolution>()->epilogue, 1,
                           std::move(filters));
}

}  // namespace

constexpr KernelCandidate kPointwiseKernel = {
    "pointwise", MatchPointwise, PreparePointwise, &InBands<kDirect>::kForm,
    /*takes_bounded=*/true};
constexpr KernelCandidate kDepthwiseKernel =
    InBands<kDepthwise>::Candidate("depthwise");
constexpr KernelCandidate kDirectKernel = InBands<kDirect>::Candidate("direct");
constexpr KernelCandidate kStemKernel = InBands<kStem>::Candidate("stem");
constexpr KernelCandidate kFewOutputsKernel =
    InBands<kFewOutputs>::Candidate("few_outputs");

// These join no chain. Their rounding depends on where their tiles start, and a
// chain's bands start wherever the threads meet.
constexpr KernelCandidate kWinograd2Kernel =
    InBands<kWinograd2>::Candidate("winograd_2x2", /*form=*/nullptr);
constexpr KernelCandidate kWinograd4Kernel =
    InBands<kWinograd4>::Candidate("winograd_4x4", /*form=*/nullptr);

}  // namespace tarn
